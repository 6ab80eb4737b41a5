#include "compiler/opencl_nvidia.h"

#include <stdlib.h>
#include <string.h>

#define BIT_CAST "__builtin_bit_cast("
#define UNNAMED "<kernel>:"
#define DIRECTIVE "#line "

static const char specials[] = "#if !__has_builtin(__builtin_bit_cast)\n"
                               "#define __builtin_bit_cast(type, bits) gpurtc_bits_##bits\n"
                               "#define gpurtc_bits_0x7f800000U __builtin_inff()\n"
                               "#define gpurtc_bits_0xff800000U (-__builtin_inff())\n"
                               "#define gpurtc_bits_0x7fc00000U __builtin_nanf(\"\")\n"
                               "#define gpurtc_bits_0x7ff0000000000000UL __builtin_inf()\n"
                               "#define gpurtc_bits_0xfff0000000000000UL (-__builtin_inf())\n"
                               "#define gpurtc_bits_0x7ff8000000000000UL __builtin_nan(\"\")\n"
                               "#endif\n";

void opencl_nvidia_add_specials(struct view text, struct bytes *source)
{
    if (text.size > 0 && memmem(text.data, text.size, BIT_CAST, strlen(BIT_CAST)))
        bytes_append_text(source, specials);
}

/* A line of the source, and where its user wrote it. */
struct cursor {
    const char *text;
    unsigned long number;
    const char *file;
    int file_length;
    unsigned long line;
};

static void step_over_line(struct cursor *cursor)
{
    const char *end = strchrnul(cursor->text, '\n');
    cursor->number++;
    cursor->line++;
    if (strncmp(cursor->text, DIRECTIVE, strlen(DIRECTIVE)) == 0) {
        char *rest;
        cursor->line = strtoul(cursor->text + strlen(DIRECTIVE), &rest, 10);
        if (strncmp(rest, " \"", 2) == 0) {
            cursor->file = rest + 2;
            cursor->file_length = (int)strcspn(cursor->file, "\"\n");
        }
    }
    cursor->text = end + (*end != '\0');
}

void opencl_nvidia_place_messages(const char *log, const char *source, struct bytes *out)
{
    const struct cursor start = {source, 1, UNNAMED, (int)strlen(UNNAMED) - 1, 1};
    struct cursor cursor = start;
    for (const char *mark; (mark = strstr(log, UNNAMED));) {
        char *rest;
        unsigned long number = strtoul(mark + strlen(UNNAMED), &rest, 10);
        if (number < cursor.number)
            cursor = start;
        while (cursor.number < number && *cursor.text)
            step_over_line(&cursor);
        if (cursor.number == number) {
            bytes_append(out, log, (size_t)(mark - log));
            bytes_format(out, "%.*s:%lu", cursor.file_length, cursor.file, cursor.line);
        } else {
            bytes_append(out, log, (size_t)(rest - log));
        }
        log = rest;
    }
    bytes_append_text(out, log);
}

bool opencl_nvidia_lacks_parameters(const char *log)
{
    return strstr(log, "ptxas") && strstr(log, "Parsing error near '}'");
}
