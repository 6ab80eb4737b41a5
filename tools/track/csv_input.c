/* file = title* header (row | blank | comment | header)*
 *
 * A comment starts with '#'. The header may come again only where a column tells the events apart.
 */
#include "csv_input.h"

#include "csv_header.h"
#include "memory.h"
#include "numbers.h"

#include <float.h>
#include <gpurtc/tracking.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum {
    MAX_OPEN_LINES = 100, /* that one quoted cell may span */
    UNUSED = MAX_COLUMNS
};

struct reader {
    const struct csv_form *form;
    void *user;
    struct header header;
    size_t header_size;
    uint8_t *column_at; /* for each place in a row, or UNUSED */
    bool has_events;
    struct decimal_marks marks;
    struct row row;
    char *texts[MAX_COLUMNS];
    size_t place; /* cells so far in this row */
    bool has_text;
    uint32_t open_lines;
    const struct column *empty_column;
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

static const char *convert(struct reader *reader, size_t index, const char *text)
{
    unsigned flags = reader->form->columns[index].flags;
    struct cell *cell = &reader->row.cells[index];
    if (flags & COLUMN_INTEGER)
        return parse_integer(text, &reader->marks, &cell->integer);
    if (flags & COLUMN_BITS)
        return parse_bits(text, &reader->marks, &cell->integer);
    if (flags & COLUMN_TEXT) {
        free(reader->texts[index]);
        cell->text = reader->texts[index] = tool_format("%s", text);
        return NULL;
    }
    const char *problem = parse_real(text, &reader->marks, &cell->real);
    cell->real *= reader->header.places[index].match.factor;
    return problem || fabs(cell->real) <= FLT_MAX ? problem : "is not finite in single precision";
}

static void read_cell(struct reader *reader, size_t index, const char *text)
{
    const struct column *column = &reader->form->columns[index];
    if (column->flags & COLUMN_NAN_IS_EMPTY && strcasecmp(text + (*text == '-'), "nan") == 0)
        text = "";
    reader->row.cells[index] = (struct cell){.is_given = *text};
    const char *problem = *text ? convert(reader, index, text) : NULL;
    if (problem)
        row_error(&reader->row, &reader->error, NULL, "'%.40s' in the column %s %s", text,
                  reader->header.headings[reader->header.places[index].index].text, problem);
    else if (!*text && !(column->flags & COLUMN_OPTIONAL))
        reader->empty_column = column;
}

static void take_cell(void *text, size_t size, void *user)
{
    struct reader *reader = user;
    if (reader->error || header_is_padding(&reader->header, size))
        return;
    size_t place = reader->place++;
    reader->has_text |= size > 0;
    if (place < reader->header.width && reader->column_at[place] != UNUSED)
        read_cell(reader, reader->column_at[place], text);
    else if (place >= reader->header.width && size > 0)
        row_error(&reader->row, &reader->error, "if numbers have decimal commas, quote them",
                  "the row has more cells than the header's %zu", reader->header.width);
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
            row_error(&reader->row, &reader->error, NULL, "the column %.*s is empty",
                      column_name_length(reader->empty_column), reader->empty_column->name);
        else
            reader->form->visit(reader->user, &reader->row, &reader->error);
    }
    reader->place = 0;
    reader->open_lines = 0;
    reader->has_text = false;
    reader->empty_column = NULL;
}

/* A spreadsheet's #N/A or #REF! starts a damaged row, which must not vanish as a comment. */
static bool is_blank_or_comment(const char *line)
{
    while (*line == ' ' || *line == '\t')
        line++;
    if (*line != '#')
        return *line == '\n';
    size_t word = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return strncmp(line, "#N/A", 4) != 0 && !(word >= 3 && strchr("!?", line[1 + word]));
}

/* Says whether the line starts a row. */
static bool starts_row(struct reader *reader)
{
    const struct lines *lines = &reader->lines;
    reader->row.line = lines->number;
    if (is_blank_or_comment(lines->text))
        return false;
    if (lines->size != reader->header_size + 1 ||
        memcmp(lines->text, reader->header.text, reader->header_size) != 0)
        return true;
    if (!reader->has_events)
        row_error(&reader->row, &reader->error, "files of several events need a column event_id",
                  "the header is repeated");
    return false;
}

static void map_places(struct reader *reader)
{
    const struct header *header = &reader->header;
    reader->header_size = strlen(header->text);
    reader->column_at = memset(allocate(header->width, 1), UNUSED, header->width);
    for (size_t i = 0; reader->form->columns[i].name; i++) {
        if (!reader->row.has_column[i])
            continue;
        reader->column_at[header->places[i].index] = (uint8_t)i;
        reader->has_events |= reader->form->columns[i].flags & COLUMN_EVENT;
    }
}

/* Nearly every line has no quotation mark and nothing to trim. Its cells are used where they lie,
 * where libcsv would copy each byte. False for any other line. */
static bool take_plain_line(struct reader *reader)
{
    char *cell = reader->lines.text, *last = cell + reader->lines.size - 1;
    if (cell + strcspn(cell, "\" \t\n") != last)
        return false;
    char separator = *last = reader->header.separator;
    while (cell <= last) {
        char *end = rawmemchr(cell, separator);
        *end = '\0';
        take_cell(cell, (size_t)(end - cell), reader);
        cell = end + 1;
    }
    take_row('\n', reader);
    return true;
}

static void read_rows(struct reader *reader)
{
    struct lines *lines = &reader->lines;
    struct csv_parser parser;
    header_start_parser(&reader->header, &parser);
    map_places(reader);
    while (!reader->error && reader->open_lines < MAX_OPEN_LINES &&
           !lines_next(lines, &reader->error) && lines->size > 0) {
        if (reader->open_lines == 0 && (!starts_row(reader) || take_plain_line(reader)))
            continue;
        reader->open_lines++;
        if (csv_parse(&parser, lines->text, lines->size, take_cell, take_row, reader) < lines->size)
            tool_need(NULL);
    }
    if (reader->open_lines > 0 && !reader->error)
        row_error(&reader->row, &reader->error, NULL, "a quotation mark is never closed");
    csv_free(&parser);
}

gpurtc_status csv_read_form(const char *path, const struct csv_form *form, void *user,
                            struct notes *notes, gpurtc_error **error)
{
    struct reader *reader = allocate(1, sizeof *reader);
    reader->form = form;
    reader->user = user;
    reader->row.file = input_name(path);
    if (!lines_open(&reader->lines, path, &reader->error) &&
        !header_read(&reader->header, &reader->lines, form, user, &reader->row, notes,
                     &reader->error))
        read_rows(reader);
    lines_close(&reader->lines);
    header_free(&reader->header);
    gpurtc_status status = gpurtc_error_status(reader->error);
    if (status)
        *error = reader->error;
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        free(reader->texts[i]);
    free(reader->column_at);
    free(reader);
    return status;
}

gpurtc_status csv_read(const char *path, const struct column *columns, row_visitor *visit,
                       void *user, gpurtc_error **error)
{
    struct notes notes = {0};
    struct csv_form form = {.columns = columns, .visit = visit};
    gpurtc_status status = csv_read_form(path, &form, user, &notes, error);
    notes_print(&notes, input_name(path));
    return status;
}
