/* A list of targets, and the other short texts that users type. */
#include "fuzz.h"

#include "base/settings.h"
#include "store/remote_wire.h"
#include "target/target.h"

/* A target's name must parse as that target alone. */
static void check_target(const struct target *target)
{
    static struct target_list other;
    require(target_parse_list(target->name, &other, NULL) == GPURTC_OK);
    require(other.count == 1 && target_equal(&other.items[0], target));
    target_compatible(target, &other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct target_list list;
    char *text = strndup((const char *)data, size);
    require(text);
    gpurtc_error *error = NULL;
    if (target_parse_list(text, &list, &error) == GPURTC_OK) {
        struct target chosen;
        for (size_t i = 0; i < list.count; i++) {
            check_target(&list.items[i]);
            target_choose(&list, &list.items[i], &chosen, NULL);
        }
    } else {
        touch_text(gpurtc_error_message(error));
        gpurtc_error_destroy(error);
    }

    struct arena arena = {0};
    struct address address;
    struct target device;
    uint64_t bytes;
    long seconds;
    target_amd(text, &device, NULL);
    settings_parse_size(text, &bytes);
    settings_parse_duration(text, &seconds);
    if (!address_parse(text, &arena, &address))
        touch_text(address_name(&address, &arena));
    arena_free(&arena);
    free(text);
    return 0;
}
