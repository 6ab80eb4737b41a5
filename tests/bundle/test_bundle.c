/* The format, the limits and the launch bounds. Nothing here needs a compiler. */
#include "bundle/bounds.h"
#include "bundle/harness.h"

#include <stdio.h>
#include <string.h>

static void create_small(void)
{
    scratch_write(
        "small.cu",
        "GPURTC_CONSTANT(float, table[2][3]);\nnamespace ns {\n"
        "__global__ void __launch_bounds__(64,\n 2) k(int *x) {}\n}\n__global__ void other() {}\n");
    assert_ok(subject_create("small.cu", NULL));
}

static void a_parsed_bundle_encodes_to_the_same_bytes(void **state)
{
    (void)state;
    create_small();
    struct bytes again = {0};
    bundle_encode(&subject, &again);
    assert_int_equal(again.size, subject.bytes.size);
    assert_memory_equal(again.data, subject.bytes.data, again.size);
    const struct bundle_type *table = &subject.types[subject.constants->type];
    assert_int_equal(table->length, 2);
    assert_int_equal(table->size, 24);
    bytes_free(&again);
}

static gpurtc_status open_all(struct view bytes, gpurtc_error **error)
{
    struct bundle bundle;
    struct bundle_files *files = NULL;
    gpurtc_status status = bundle_parse(bytes, &bundle, error);
    if (!status)
        status = bundle_unpack(&bundle, &files, error);
    bundle_files_free(files);
    bundle_free(&bundle);
    return status;
}

static void damage_is_named(void **state)
{
    (void)state;
    create_small();
    struct bytes copy = {0};
    bytes_append(&copy, subject.bytes.data, subject.bytes.size);
    for (size_t size = 1; size < copy.size; size++)
        assert_fails(open_all((struct view){copy.data, size}, &test_error), GPURTC_ERROR_FORMAT,
                     "cut off");
    copy.data[SEAL_HEADER_SIZE + 5] ^= 1;
    assert_fails(open_all(bytes_view(&copy), &test_error), GPURTC_ERROR_FORMAT, "damaged",
                 "checksum");
    copy.data[SEAL_HEADER_SIZE + 5] ^= 1;
    copy.data[copy.size - 20] ^= 1;
    assert_fails(open_all(bytes_view(&copy), &test_error), GPURTC_ERROR_FORMAT,
                 "sources in the bundle small are damaged");
    copy.data[SEAL_MAGIC_SIZE]++;
    assert_fails(open_all(bytes_view(&copy), &test_error), GPURTC_ERROR_FORMAT, "newer");
    bytes_free(&copy);
}

static void bundles_are_found_among_other_bytes(void **state)
{
    (void)state;
    create_small();
    struct bytes program = {0};
    for (int i = 0; i < 2; i++) {
        bytes_append(&program, subject.bytes.data, 40);
        bytes_append(&program, subject.bytes.data, subject.bytes.size);
    }
    size_t offset = 0, count = 0;
    for (struct view found; bundle_find(bytes_view(&program), &offset, &found); count++)
        assert_int_equal(found.size, subject.bytes.size);
    assert_int_equal(count, 2);
    bytes_free(&program);
}

static void a_missing_header_gives_the_chain(void **state)
{
    (void)state;
    scratch_write("middle.h", "#ifndef MIDDLE\n#define MIDDLE\n#include \"absent.h\"\n#endif\n");
    scratch_write("top.cu", "\n#include \"middle.h\"\n");
    assert_fails(subject_create("top.cu", NULL), GPURTC_ERROR_NOT_FOUND,
                 "middle.h:3, included from", "top.cu:2", "absent.h", "-I");
}

static void nesting_has_a_limit(void **state)
{
    (void)state;
    for (int i = 0; i <= 201; i++) {
        char name[32], text[32];
        snprintf(name, sizeof name, "deep/%d.h", i);
        snprintf(text, sizeof text, i < 201 ? "#include \"%d.h\"\n" : "int x%d;\n", i + 1);
        scratch_write(name, text);
    }
    assert_ok(subject_create("deep/1.h", NULL));
    assert_fails(subject_create("deep/0.h", NULL), GPURTC_ERROR_LIMIT, "200.h:1", "limit of 200");
    scratch_write("self.h", "#include \"self.h\"\n");
    assert_fails(subject_create("self.h", NULL), GPURTC_ERROR_LIMIT, "self.h:1", "include guard");
}

static void bad_text_is_placed(void **state)
{
    (void)state;
    scratch_write("open.cu", "int x;\n/* never\nclosed\n");
    assert_fails(subject_create("open.cu", NULL), GPURTC_ERROR_COMPILE, "open.cu:2",
                 "never closed");
    scratch_write("constant.cu", "\n\nGPURTC_CONSTANT(int x);\n");
    assert_fails(subject_create("constant.cu", NULL), GPURTC_ERROR_COMPILE, "constant.cu:3",
                 "(type, name)");
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void any_soup_of_tokens_bundles_or_fails_cleanly(void **state)
{
    (void)state;
    static const char *const pieces[] = {"{",
                                         "}",
                                         "(",
                                         ")",
                                         "<",
                                         ">",
                                         "[",
                                         ";",
                                         ",",
                                         ":",
                                         "::",
                                         "=",
                                         "*",
                                         "\"",
                                         "'",
                                         "R\"(",
                                         "\\\n",
                                         "\n",
                                         "x",
                                         "M",
                                         "1",
                                         "__global__",
                                         "__device__",
                                         "struct",
                                         "enum",
                                         "template",
                                         "operator",
                                         "namespace",
                                         "extern \"C\"",
                                         "int main()",
                                         "\n#if X\n",
                                         "\n#if 0\n",
                                         "\n#else\n",
                                         "\n#endif\n",
                                         "\n#define M(x) ",
                                         "\n#define M ",
                                         "##",
                                         "__launch_bounds__"};
    uint64_t seed = 7;
    struct render_bounds bounds = {"*", 32, 1};
    for (int round = 0; round < 1500; round++) {
        struct bytes text = {0};
        for (uint64_t i = random_next(&seed) % 40 + 1; i > 0; i--)
            bytes_format(&text, "%s ", pieces[random_next(&seed) % COUNT_OF(pieces)]);
        bytes_append_text(&text, "\nend\n");
        struct bytes encoded = {0};
        assert_ok(bundle_create(&(struct bundle_recipe){.text = text.data}, &encoded, &test_error));
        subject_adopt(&encoded);
        struct render_choice choice = {GPURTC_BACKEND_CUDA, .bounds = &bounds, .bounds_count = 1};
        assert_in_range(count_lines(subject_text(0, choice)), 1, count_lines(text.data));
        bytes_free(&text);
    }
}

static void launch_bounds_replace_those_written(void **state)
{
    (void)state;
    create_small();
    struct render_bounds bounds = {"ns::k", 256, 3};
    struct render_choice choice = {GPURTC_BACKEND_CUDA, .bounds = &bounds, .bounds_count = 1};
    assert_contains(
        subject_text(0, choice),
        "__global__ void \n  __launch_bounds__(256, 3) k(int *x) {}\n}\n__global__ void other");
    choice.bounds_count = 0;
    assert_contains(subject_text(0, choice), "__launch_bounds__(64,\n 2) k(");
}

static uint32_t threads_for(const char *table, const char *kernel, const char *target)
{
    struct arena arena = {0};
    struct bundle_bounds *rows;
    size_t count;
    assert_ok(bounds_read(scratch_write("bounds", table), &arena, &rows, &count, &test_error));
    const struct bundle_bounds *row = bounds_find(rows, count, kernel, target);
    uint32_t threads = row ? row->max_threads : 0;
    arena_free(&arena);
    return threads;
}

static void the_most_specific_row_wins(void **state)
{
    (void)state;
    const char *table = "k sm_90a 32\nk 9.0 64 2\nk * 96\n* sm_80 128\nk gfx90a 160 # MI250\n";
    assert_int_equal(threads_for(table, "k", "sm_90a"), 32);
    assert_int_equal(threads_for(table, "k", "compute_90"), 64);
    assert_int_equal(threads_for(table, "k", "sm_80"), 96);
    assert_int_equal(threads_for(table, "other", "sm_80"), 128);
    assert_int_equal(threads_for(table, "other", "sm_86"), 0);
    assert_int_equal(threads_for(table, "k", "gfx90a:xnack-"), 160);
}

static void tables_read_as_people_save_them(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "k,sm_90,64,2",
        "\xEF\xBB\xBFKernel;Target;Threads;Blocks\r\n;;;\r\n\"k\";\"SM_90\";64.0;\r\n",
        "Bounds for 2026\n\nkernel\ttarget\tthreads\rk\thopper\t64\r", "| k | 90 | 64 |\n"};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        assert_int_equal(threads_for(forms[i], "k", "sm_90"), 64);
}

static void a_bad_row_is_placed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"k sm_90\n", "too few"},
                                           {"k sm_90 lots\n", "'lots'"},
                                           {"k sm_90 2048\n", "1 to 1024"},
                                           {"k sm_90 64 -1\n", "'-1'"},
                                           {"k 64 2\n", "64"},
                                           {"k hoper 64\n", "hoper"},
                                           {"k sm_x many\n", "'many'"},
                                           {"k,sm_90,,2\n", "an empty cell"},
                                           {"k sm_90 \xEF\xBC\x98 2\n", "1 to 1024"},
                                           {"k,my card,64,2\n", "too many"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena arena = {0};
        struct bundle_bounds *rows;
        size_t count;
        gpurtc_error *error = NULL;
        assert_true(bounds_read(scratch_write("bad", cases[i][0]), &arena, &rows, &count, &error));
        assert_contains(gpurtc_error_message(error), "bad:1");
        assert_contains(gpurtc_error_message(error), cases[i][1]);
        gpurtc_error_destroy(error);
        arena_free(&arena);
    }
}

int main(void)
{
    scratch_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_parsed_bundle_encodes_to_the_same_bytes),
        cmocka_unit_test(damage_is_named),
        cmocka_unit_test(bundles_are_found_among_other_bytes),
        cmocka_unit_test(a_missing_header_gives_the_chain),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(bad_text_is_placed),
        cmocka_unit_test(any_soup_of_tokens_bundles_or_fails_cleanly),
        cmocka_unit_test(launch_bounds_replace_those_written),
        cmocka_unit_test(the_most_specific_row_wins),
        cmocka_unit_test(tables_read_as_people_save_them),
        cmocka_unit_test(a_bad_row_is_placed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
