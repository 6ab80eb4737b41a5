#include "process/frame.h"

#include "base/codec.h"

void frame_put(struct bytes *out, uint32_t kind, struct view payload)
{
    put_u32(out, kind);
    put_u32(out, 0);
    put_view(out, payload);
}

enum frame_state frame_get(struct view in, struct message *message)
{
    struct reader reader = reader_of(in);
    uint32_t kind = get_u32(&reader);
    uint32_t zero = get_u32(&reader);
    uint64_t size = get_u64(&reader);
    if (zero || size > FRAME_SIZE_LIMIT)
        return FRAME_MALFORMED;
    if (reader.failed || size > reader.left)
        return FRAME_PARTIAL;
    *message = (struct message){kind, {reader.next, size}};
    return FRAME_WHOLE;
}
