/* A stream of frames, each read as every kind of message that passes to or from a worker. */
#include "fuzz.h"

#include "compiler/protocol.h"
#include "process/frame.h"
#include "store/remote_wire.h"

static void read_result(struct view result, struct arena *arena)
{
    struct binary binary;
    if (binary_decode(result, arena, &binary, NULL) == GPURTC_OK)
        touch(binary.code);
    for (struct reader in = reader_of(result); in.left && !in.failed;) {
        struct target target = target_get(&in);
        touch_text(target.name);
    }
}

static void read_as_compilers(struct view payload, struct arena *arena)
{
    struct order order;
    struct reply reply;
    struct bytes again = {0};
    if (order_get(payload, arena, &order)) {
        order_put(&again, &order);
        require(order_get(bytes_view(&again), arena, &order));
    }
    if (reply_get(payload, &reply)) {
        reply_put(&again, &reply);
        read_result(reply.result, arena);
    }
    bytes_free(&again);
}

static void read_as_remotes(struct view payload, struct arena *arena)
{
    struct question question;
    struct address address;
    if (!question_decode(payload, &question))
        return;
    touch(question.value);
    if (address_decode(question.value, &address))
        touch_text(address_name(&address, arena));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct message message;
    while (frame_get((struct view){data, size}, &message) == FRAME_WHOLE) {
        struct arena arena = {0};
        char *copy = exact_copy(message.payload.data, message.payload.size);
        read_as_compilers((struct view){copy, message.payload.size}, &arena);
        read_as_remotes((struct view){copy, message.payload.size}, &arena);
        free(copy);
        arena_free(&arena);
        data += FRAME_HEADER_SIZE + message.payload.size;
        size -= FRAME_HEADER_SIZE + message.payload.size;
    }
    return 0;
}
