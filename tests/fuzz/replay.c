/* Runs a target on the files given, without libFuzzer, so that every build checks the targets. */
#include "fuzz.h"

#include "base/file.h"

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        struct bytes input = {0};
        require(file_read(arguments[i], SIZE_MAX, &input) == 0);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes_text(&input), input.size);
        bytes_free(&input);
    }
    return count > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
