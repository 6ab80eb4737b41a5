/* file   = title* header (row | blank | comment)*
 * header = the first line in which, with one of the separators, every required column is named
 *
 * Names match without regard to letter case, blanks and punctuation. A comment starts with '#'. */
#include "csv_input.h"

#include "lines.h"
#include "memory.h"
#include "numbers.h"

#include <csv.h>
#include <ctype.h>
#include <gpurtc/tracking.h>
#include <stdarg.h>
#include <string.h>

enum {
    MAX_TITLE_LINES = 100,
    MAX_OPEN_LINES = 100 /* that one quoted cell may span */
};

static const char SEPARATORS[] = ",;\t| ";

struct header {
    char separator;
    uint32_t line;
    size_t width;               /* up to the last column that has a name */
    size_t places[MAX_COLUMNS]; /* of the caller's columns, from 1; 0 if absent */
    size_t found;
    const char *repeated;
};

struct reader {
    const struct column *columns;
    row_visitor *visit;
    void *user;
    struct header header;
    struct decimal_marks marks;
    struct row row;
    size_t place; /* cells so far in this row */
    bool has_text;
    uint32_t open_lines;
    const char *empty_column;
    gpurtc_error *error;
    struct lines lines;
};

gpurtc_status row_error(const struct row *row, gpurtc_error **error, const char *remedy,
                        const char *format, ...)
{
    char cause[512];
    va_list list;
    va_start(list, format);
    vsnprintf(cause, sizeof cause, format, list);
    va_end(list);
    return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, remedy, "%s:%u: %s", row->file, row->line,
                            cause);
}

gpurtc_status row_check_count(const struct row *row, size_t count, gpurtc_error **error)
{
    if (count < GPURTC_TRACKING_MAX_HITS)
        return GPURTC_OK;
    return row_error(row, error, NULL, "the event has more than the limit of %d rows",
                     GPURTC_TRACKING_MAX_HITS);
}

static void start_parser(struct csv_parser *parser, char separator)
{
    csv_init(parser, CSV_APPEND_NULL);
    csv_set_delim(parser, (unsigned char)separator);
}

/* Where blanks separate the cells, a run of them is one separator. */
static bool is_padding(const struct header *header, size_t size)
{
    return header->separator == ' ' && size == 0;
}

/* ---- The header ---- */

static const char *skip_punctuation(const char *text)
{
    while (*text && !isalnum((unsigned char)*text))
        text++;
    return text;
}

/* What follows `name` in a heading that starts with it; otherwise NULL. */
static const char *after_name(const char *heading, const char *name)
{
    for (heading = skip_punctuation(heading); *name; name = skip_punctuation(name + 1)) {
        if (tolower((unsigned char)*heading) != *name)
            return NULL;
        heading = skip_punctuation(heading + 1);
    }
    return heading;
}

/* "x [mm]" is x, but "x [cm]" is not. */
static bool is_same_name(const char *heading, const char *name)
{
    const char *rest = after_name(heading, name);
    if (rest && *rest)
        rest = after_name(rest, "mm");
    return rest && !*rest;
}

static void take_heading(void *text, size_t size, void *user)
{
    struct reader *reader = user;
    struct header *header = &reader->header;
    if (is_padding(header, size) || (header->separator == ' ' && strcmp(text, "#") == 0))
        return;
    reader->place++;
    if (size > 0)
        header->width = reader->place;
    for (size_t i = 0; reader->columns[i].name; i++) {
        if (!is_same_name(text, reader->columns[i].name))
            continue;
        if (header->places[i])
            header->repeated = reader->columns[i].name;
        else
            header->found++;
        header->places[i] = reader->place;
    }
}

static void try_header(struct reader *reader, char separator)
{
    reader->header = (struct header){.separator = separator, .line = reader->lines.number};
    struct csv_parser parser;
    start_parser(&parser, separator);
    csv_parse(&parser, reader->lines.text, reader->lines.size, take_heading, NULL, reader);
    csv_free(&parser);
    reader->place = 0;
}

/* The required columns that the header lacks, as a list for a message; NULL if none. */
static char *missing_columns(const struct column *columns, const struct header *header)
{
    char *list = NULL;
    for (size_t i = 0; columns[i].name; i++) {
        if (header->places[i] || columns[i].flags & COLUMN_OPTIONAL)
            continue;
        char *longer = tool_format("%s%s%s", list ? list : "", list ? ", " : "", columns[i].name);
        free(list);
        list = longer;
    }
    return list;
}

static bool is_complete(const struct column *columns, const struct header *header)
{
    char *missing = missing_columns(columns, header);
    bool lacks_nothing = !missing;
    free(missing);
    return lacks_nothing;
}

static gpurtc_status check_header(struct reader *reader, gpurtc_error **error)
{
    const struct header *header = &reader->header;
    char *missing = missing_columns(reader->columns, header);
    gpurtc_status status = GPURTC_OK;
    reader->row.line = header->line;
    if (header->found == 0)
        status = row_error(&reader->row, error, NULL, "%s; it must name the columns %s",
                           reader->lines.number == 1 ? "the file is empty, without even a header"
                                                     : "the file has no header",
                           missing);
    else if (missing)
        status = row_error(&reader->row, error, NULL, "the header lacks the column%s %s",
                           strchr(missing, ',') ? "s" : "", missing);
    else if (header->repeated)
        status = row_error(&reader->row, error, "remove or rename one of them",
                           "two columns are named %s", header->repeated);
    free(missing);
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        reader->row.has_column[i] = header->places[i] != 0;
    return status;
}

static gpurtc_status find_header(struct reader *reader, gpurtc_error **error)
{
    struct header best = {.line = 1};
    while (!is_complete(reader->columns, &best) && reader->lines.number <= MAX_TITLE_LINES) {
        gpurtc_status status = lines_next(&reader->lines, error);
        if (status)
            return status;
        if (reader->lines.size == 0)
            break;
        for (const char *separator = SEPARATORS; *separator; separator++) {
            try_header(reader, *separator);
            if (reader->header.found > best.found)
                best = reader->header;
        }
    }
    reader->header = best;
    return check_header(reader, error);
}

/* ---- Rows ---- */

static void read_cell(struct reader *reader, size_t index, const char *text)
{
    const struct column *column = &reader->columns[index];
    struct cell *cell = &reader->row.cells[index];
    *cell = (struct cell){0};
    if (!*text) {
        if (!(column->flags & COLUMN_OPTIONAL))
            reader->empty_column = column->name;
        return;
    }
    const char *problem = column->flags & COLUMN_INTEGER
                              ? parse_integer(text, &reader->marks, &cell->integer)
                              : parse_real(text, &reader->marks, &cell->real);
    if (problem)
        row_error(&reader->row, &reader->error, NULL, "'%.40s' in the column %s %s", text,
                  column->name, problem);
}

static void take_cell(void *text, size_t size, void *user)
{
    struct reader *reader = user;
    if (reader->error || is_padding(&reader->header, size))
        return;
    reader->place++;
    reader->has_text |= size > 0;
    if (size > 0 && reader->place > reader->header.width)
        row_error(&reader->row, &reader->error, "if numbers have decimal commas, quote them",
                  "the row has more cells than the header's %zu", reader->header.width);
    for (size_t i = 0; reader->columns[i].name; i++)
        if (reader->header.places[i] == reader->place)
            read_cell(reader, i, text);
}

static void take_row(int terminator, void *user)
{
    (void)terminator;
    struct reader *reader = user;
    if (reader->has_text && !reader->error) {
        if (reader->place < reader->header.width)
            row_error(&reader->row, &reader->error, NULL,
                      "the row has only %zu of the header's %zu cells", reader->place,
                      reader->header.width);
        else if (reader->empty_column)
            row_error(&reader->row, &reader->error, NULL, "the column %s is empty",
                      reader->empty_column);
        else
            reader->visit(reader->user, &reader->row, &reader->error);
    }
    reader->place = 0;
    reader->open_lines = 0;
    reader->has_text = false;
    reader->empty_column = NULL;
}

/* A spreadsheet's #N/A or #REF! starts a damaged row, which must not vanish as a comment. */
static bool is_blank_or_comment(const char *line)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return *line == '\n';
    size_t word = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(line, "#N/A", 4) != 0 && !(word >= 3 && strchr("!?", line[1 + word]));
}

static void read_rows(struct reader *reader)
{
    struct lines *lines = &reader->lines;
    struct csv_parser parser;
    start_parser(&parser, reader->header.separator);
    while (!reader->error && reader->open_lines < MAX_OPEN_LINES &&
           !lines_next(lines, &reader->error) && lines->size > 0) {
        if (reader->open_lines == 0 && is_blank_or_comment(lines->text))
            continue;
        if (reader->open_lines++ == 0)
            reader->row.line = lines->number;
        if (csv_parse(&parser, lines->text, lines->size, take_cell, take_row, reader) < lines->size)
            tool_need(NULL);
    }
    if (reader->open_lines > 0 && !reader->error)
        row_error(&reader->row, &reader->error, NULL, "a quotation mark is never closed");
    csv_free(&parser);
}

gpurtc_status csv_read(const char *path, const struct column *columns, row_visitor *visit,
                       void *user, gpurtc_error **error)
{
    struct reader *reader = allocate(1, sizeof *reader);
    reader->columns = columns;
    reader->visit = visit;
    reader->user = user;
    reader->row.file = input_name(path);
    if (!lines_open(&reader->lines, path, &reader->error) && !find_header(reader, &reader->error))
        read_rows(reader);
    lines_close(&reader->lines);
    gpurtc_status status = gpurtc_error_status(reader->error);
    if (status)
        *error = reader->error;
    free(reader);
    return status;
}
