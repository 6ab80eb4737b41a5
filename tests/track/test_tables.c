/* Numbers, headings and events, below the commands. It needs no device. */
#include "support/support.h"
#include "track/csv_input.h"
#include "track/event_set.h"
#include "track/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

static void check_float(float value)
{
    char ours[MAX_FORMATTED_SIZE + 1], expected[MAX_FORMATTED_SIZE + 1];
    *format_float(ours, value) = '\0';
    snprintf(expected, sizeof expected, "%.9g", value);
    assert_string_equal(ours, expected);
}

static void numbers_are_written_as_printf_writes_them(void **state)
{
    (void)state;
    static const float edges[] = {0,        -0.0f, 1e-45f, 0.5f, 1234567.125f, 1234567.375f,
                                  INFINITY, NAN};
    for (size_t i = 0; i < LENGTH(edges); i++)
        check_float(edges[i]);
    for (int power = -44; power <= 38; power++) {
        float value = (float)pow(10, power);
        check_float(value);
        check_float(nextafterf(value, 0));
        check_float(nextafterf(value, INFINITY));
    }
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) {
        uint64_t bits = random_next(&seed);
        float value;
        memcpy(&value, &bits, sizeof value);
        check_float(value);

        char ours[MAX_FORMATTED_SIZE + 1], expected[MAX_FORMATTED_SIZE + 1];
        int64_t integer = i == 0 ? INT64_MIN : (int64_t)bits >> i % 64;
        *format_integer(ours, integer) = '\0';
        snprintf(expected, sizeof expected, "%" PRId64, integer);
        assert_string_equal(ours, expected);
    }
}

static void numbers_are_read_as_strtod_reads_them(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        char text[64];
        double value, drawn = (double)(int64_t)random_next(&seed) / pow(10, 5 + i % 19);
        snprintf(text, sizeof text, "%.*f", i % 17, drawn);
        assert_null(parse_real(text, &(struct decimal_marks){0}, &value));
        double expected = strtod(text, NULL);
        assert_memory_equal(&value, &expected, sizeof value);
    }
    static const char *const bad[] = {"-", ".", "-.", "1.2.3", "1-2", "--1", "0x10"};
    for (size_t i = 0; i < LENGTH(bad); i++)
        assert_string_equal(parse_real(bad[i], &(struct decimal_marks){0}, &(double){0}),
                            "is not a number");
}

static void a_heading_names_a_column_and_its_unit(void **state)
{
    (void)state;
    static const struct column x = {"x|global_x", COLUMN_LENGTH}, phi = {"phi", COLUMN_ANGLE},
                               px = {"px", COLUMN_MOMENTUM}, q = {"q_over_p", COLUMN_PER_MOMENTUM},
                               variance = {"var_x", COLUMN_LENGTH | COLUMN_SQUARED};
    static const struct {
        const char *text;
        const struct column *column;
        double factor; /* 0 for an unknown unit, and -1 for another column */
    } cases[] = {
        {"X", &x, 1},
        {"xmm", &x, 1},
        {"x [cm]", &x, 10},
        {"Global X (m)", &x, 1000},
        {"x/cm", &x, 10},
        {"x in cm", &x, 10},
        {"x_um", &x, 1e-3},
        {"x [µm]", &x, 1e-3},
        {"x [μm]", &x, 1e-3},
        {"x [\xb5m]", &x, 1e-3},
        {"x [\xe6m]", &x, 0},
        {"x [ft]", &x, 0},
        {"x [deg]", &x, 0},
        {"xm", &x, -1},
        {"x_true", &x, -1},
        {"σx", &x, -1},
        {"φ [°]", &phi, M_PI / 180},
        {"phi (mrad)", &phi, 1e-3},
        {"px [MeV/c]", &px, 1e-3},
        {"q_over_p [1/MeV]", &q, 1e3},
        {"var_x [µm²]", &variance, 1e-6},
        {"var_x [cm^2]", &variance, 100},
        {"var_x [cm]", &variance, 0},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct heading heading = heading_create(cases[i].text);
        struct heading_match match = heading_match(&heading, cases[i].column);
        double factor = match.rank ? match.factor : -1;
        if (fabs(factor - cases[i].factor) > 1e-12)
            fail_msg("'%s' gives %g, not %g", cases[i].text, factor, cases[i].factor);
    }
}

/* Line n has the numbers n and -n, and every third has no second one. */
static gpurtc_status check_row(void *user, const struct row *row, gpurtc_error **error)
{
    (void)error;
    uint32_t *last_line = user;
    assert_int_equal(row->line, ++*last_line);
    assert_true(row->cells[0].real == row->line);
    assert_int_equal(row->cells[1].is_given, row->line % 3 != 0);
    assert_true(!row->cells[1].is_given || row->cells[1].real == -(double)row->line);
    return GPURTC_OK;
}

static void plain_lines_read_as_quoted_and_padded_ones_do(void **state)
{
    (void)state;
    static const struct column columns[] = {
        {"x", COLUMN_LENGTH}, {"y", COLUMN_LENGTH | COLUMN_OPTIONAL}, {NULL, 0}};
    static const char *const edges[] = {"", "", "\"", " "}, *const ends[] = {"\n", "\r\n"};
    const int lines = 300;
    uint64_t seed = 5;
    for (const char *separator = ",;\t"; *separator; separator++) {
        char text[16384], *next = text + sprintf(text, "x%cother%cy\n", *separator, *separator);
        for (int line = 2; line <= lines; line++) {
            const char *first = edges[random_next(&seed) % 4],
                       *last = edges[random_next(&seed) % 4];
            next += sprintf(next, "%s%d%s%c%c%s", first, line, first, *separator, *separator, last);
            next += line % 3 ? sprintf(next, "%d", -line) : 0;
            next += sprintf(next, "%s%s", last, line < lines ? ends[random_next(&seed) % 2] : "");
        }
        uint32_t last_line = 1;
        assert_ok(
            csv_read(scratch_write("rows.csv", text), columns, check_row, &last_line, &test_error));
        assert_int_equal(last_line, lines);
    }
}

enum {
    EVENTS = 7,
    ROWS = 7000
};

static gpurtc_status fill(struct event_set *set, gpurtc_error **error)
{
    *set = (struct event_set){.row_size = sizeof(int64_t), .budget = 100 * sizeof(int64_t)};
    for (int64_t i = 0; i < ROWS; i++) {
        struct cell id = {.integer = EVENTS - i % EVENTS, .is_given = true};
        struct event_rows *event = event_set_select(set, &(struct row){.file = "rows"}, &id, error);
        if (!event)
            return gpurtc_error_status(*error);
        *(int64_t *)event_set_append(set, event) = i;
        assert_true(set->held_count <= 100);
    }
    return event_set_finish(set, error);
}

static void interleaved_events_past_the_budget_come_back_whole(void **state)
{
    (void)state;
    struct event_set set;
    setenv("TMPDIR", scratch_path("."), 1);
    assert_ok(fill(&set, &test_error));
    assert_int_equal(set.count, EVENTS);
    for (int64_t id = 1; id <= EVENTS; id++) {
        struct event_rows *event = set.events[id - 1];
        assert_int_equal(event->id, id);
        assert_int_equal(event->count, ROWS / EVENTS);
        int64_t *rows = event_set_take(&set, event, &test_error);
        assert_null(test_error);
        for (int64_t i = 0; i < ROWS / EVENTS; i++)
            assert_int_equal(rows[i], EVENTS * i + EVENTS - id);
        free(rows);
    }
    event_set_free(&set);

    setenv("TMPDIR", scratch_path("absent"), 1);
    assert_fails(fill(&set, &test_error), GPURTC_ERROR_IO, "absent", "TMPDIR");
    event_set_free(&set);
}

int main(void)
{
    scratch_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_written_as_printf_writes_them),
        cmocka_unit_test(numbers_are_read_as_strtod_reads_them),
        cmocka_unit_test(a_heading_names_a_column_and_its_unit),
        cmocka_unit_test(plain_lines_read_as_quoted_and_padded_ones_do),
        cmocka_unit_test(interleaved_events_past_the_budget_come_back_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
