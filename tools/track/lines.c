#include "lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

const char *input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "the standard input" : path;
}

gpurtc_status lines_open(struct lines *lines, const char *path, gpurtc_error **error)
{
    lines->name = input_name(path);
    lines->number = 0;
    lines->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    if (!lines->file)
        return gpurtc_error_set(error, GPURTC_ERROR_NOT_FOUND, NULL, "cannot read %s: %s",
                                lines->name, strerror(errno));
    gzbuffer(lines->file, 1 << 16);
    return GPURTC_OK;
}

static gpurtc_status check_end(struct lines *lines, gpurtc_error **error)
{
    int code;
    gzerror(lines->file, &code);
    if (code == Z_ERRNO)
        return gpurtc_error_set(error, GPURTC_ERROR_IO, NULL, "cannot read %s: %s", lines->name,
                                strerror(errno));
    if (code != Z_OK)
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, "copy the file again",
                                "%s:%u: the gzip data is %s", lines->name, lines->number,
                                code == Z_BUF_ERROR ? "cut short" : "damaged");
    return GPURTC_OK;
}

gpurtc_status lines_next(struct lines *lines, gpurtc_error **error)
{
    gzFile file = lines->file;
    size_t size = 0;
    int byte;
    lines->number++;
    while ((byte = gzgetc(file)) > 0 && byte != '\n' && byte != '\r' && size < MAX_LINE_SIZE) {
        lines->text[size++] = (char)byte;
        if (size == 3 && memcmp(lines->text, "\xef\xbb\xbf", 3) == 0)
            size = 0;
    }
    if (byte == 0)
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT,
                                "save it as CSV in UTF-8, plain or compressed with gzip",
                                "%s:%u: the file is UTF-16, a workbook, an archive or not text",
                                lines->name, lines->number);
    if (size == MAX_LINE_SIZE)
        return gpurtc_error_set(error, GPURTC_ERROR_LIMIT, NULL,
                                "%s:%u: the line is longer than the limit of %d bytes", lines->name,
                                lines->number, MAX_LINE_SIZE - 1);
    int next = byte == '\r' ? gzgetc(file) : '\n';
    if (next != '\n' && next >= 0)
        gzungetc(next, file);
    lines->text[size] = '\n';
    lines->size = byte < 0 && size == 0 ? 0 : size + 1;
    return byte < 0 ? check_end(lines, error) : GPURTC_OK;
}

void lines_close(struct lines *lines)
{
    if (lines->file)
        gzclose(lines->file);
    lines->file = NULL;
}
