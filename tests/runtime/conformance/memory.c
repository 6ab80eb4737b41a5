#include "conformance.h"

#include <string.h>

enum {
    SIZE = 4096
};

/* Does one random write, fill or copy to both the buffers and the host's model of them. */
static void random_step(gpurtc_buffer *buffers[2], uint8_t model[2][SIZE], uint64_t *seed,
                        gpurtc_stream *stream, const uint8_t *noise)
{
    size_t size = random_next(seed) % (SIZE / 2), which = random_next(seed) % 2;
    size_t to = random_next(seed) % (SIZE - size + 1), from = random_next(seed) % (SIZE - size + 1);
    uint8_t byte = (uint8_t)random_next(seed);
    switch (random_next(seed) % 3) {
    case 0:
        assert_ok(gpurtc_buffer_write(buffers[which], to, noise + from, size, stream, &test_error));
        memcpy(model[which] + to, noise + from, size);
        break;
    case 1:
        assert_ok(gpurtc_buffer_fill(buffers[which], to, byte, size, stream, &test_error));
        memset(model[which] + to, byte, size);
        break;
    default:
        assert_ok(gpurtc_buffer_copy(buffers[which], to, buffers[!which], from, size, stream,
                                     &test_error));
        memcpy(model[which] + to, model[!which] + from, size);
    }
}

static void check_random_transfers(gpurtc_stream *stream)
{
    uint64_t seed = 1;
    uint8_t noise[SIZE], model[2][SIZE] = {0}, seen[SIZE];
    for (size_t i = 0; i < SIZE; i++)
        noise[i] = (uint8_t)random_next(&seed);
    gpurtc_buffer *buffers[2];
    for (size_t i = 0; i < 2; i++)
        assert_ok(gpurtc_buffer_create(device, SIZE, model[i], &buffers[i], &test_error));
    for (size_t round = 0; round < 40; round++) {
        for (size_t step = 0; step < 5; step++)
            random_step(buffers, model, &seed, stream, noise);
        size_t which = round % 2, start = random_next(&seed) % 64;
        assert_ok(
            gpurtc_buffer_read(buffers[which], start, seen, SIZE - start, stream, &test_error));
        if (stream)
            assert_ok(gpurtc_stream_wait(stream, &test_error));
        assert_memory_equal(seen, model[which] + start, SIZE - start);
    }
    gpurtc_buffer_destroy(buffers[0]);
    gpurtc_buffer_destroy(buffers[1]);
}

static void random_transfers_on_the_default_stream_match_the_host(void **state)
{
    (void)state;
    check_random_transfers(NULL);
}

static void random_transfers_on_a_stream_match_the_host(void **state)
{
    (void)state;
    gpurtc_stream *stream = new_stream(device);
    check_random_transfers(stream);
    gpurtc_stream_destroy(stream);
}

static void pinned_memory_goes_to_the_device_and_back(void **state)
{
    (void)state;
    const size_t size = 8 << 20;
    void *there, *back;
    gpurtc_buffer *buffer;
    gpurtc_stream *stream = new_stream(device);
    assert_ok(gpurtc_pinned_allocate(device, size, &there, &test_error));
    assert_ok(gpurtc_pinned_allocate(device, size, &back, &test_error));
    assert_ok(gpurtc_buffer_create(device, size, NULL, &buffer, &test_error));
    for (uint32_t i = 0; i < size / sizeof i; i++)
        ((uint32_t *)there)[i] = i * 2654435761U;
    assert_ok(gpurtc_buffer_write(buffer, 0, there, size, stream, &test_error));
    assert_ok(gpurtc_buffer_read(buffer, 0, back, size, stream, &test_error));
    assert_ok(gpurtc_stream_wait(stream, &test_error));
    assert_int_equal(memcmp(there, back, size), 0);

    /* Without a stream the write is over on return, even from pinned memory. */
    assert_ok(gpurtc_buffer_write(buffer, 0, there, size, NULL, &test_error));
    ((uint32_t *)there)[size / 4 - 1] = 0;
    assert_ok(gpurtc_buffer_read(buffer, 0, there, size, NULL, &test_error));
    assert_int_equal(((uint32_t *)there)[size / 4 - 1], ((uint32_t *)back)[size / 4 - 1]);
    gpurtc_buffer_destroy(buffer);
    gpurtc_pinned_free(device, there);
    gpurtc_pinned_free(device, back);
    gpurtc_stream_destroy(stream);
}

static void nothing_is_a_valid_size(void **state)
{
    (void)state;
    gpurtc_buffer *empty, *adopted;
    void *host;
    assert_ok(gpurtc_buffer_create(device, 0, "", &empty, &test_error));
    assert_ok(gpurtc_buffer_adopt(device, NULL, 0, &adopted, &test_error));
    assert_int_equal(gpurtc_buffer_size(empty), 0);
    assert_non_null(gpurtc_buffer_address(empty));
    assert_ok(gpurtc_buffer_write(empty, 0, NULL, 0, NULL, &test_error));
    assert_ok(gpurtc_buffer_read(empty, 0, NULL, 0, NULL, &test_error));
    assert_ok(gpurtc_buffer_fill(empty, 0, 1, 0, NULL, &test_error));
    assert_ok(gpurtc_buffer_copy(empty, 0, adopted, 0, 0, NULL, &test_error));
    assert_ok(gpurtc_pinned_allocate(device, 0, &host, &test_error));
    gpurtc_pinned_free(device, host);
    gpurtc_buffer_destroy(adopted);
    gpurtc_buffer_destroy(empty);
}

static void a_range_outside_the_buffer_is_refused_and_changes_nothing(void **state)
{
    (void)state;
    gpurtc_buffer *buffer = numbered_buffer(device, 16);
    char host[128] = "";
    assert_fails(gpurtc_buffer_write(buffer, 1, host, 64, NULL, &test_error), GPURTC_ERROR_ARGUMENT,
                 "write 64 bytes at offset 1", "of 64 bytes");
    assert_fails(gpurtc_buffer_read(buffer, 65, host, 0, NULL, &test_error), GPURTC_ERROR_ARGUMENT,
                 "offset 65");
    assert_fails(gpurtc_buffer_fill(buffer, 8, 0, SIZE_MAX - 3, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "offset 8");
    assert_fails(gpurtc_buffer_copy(buffer, 0, buffer, 60, 8, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "read 8 bytes at offset 60");
    assert_fails(gpurtc_buffer_copy(buffer, 0, buffer, 31, 32, NULL, &test_error),
                 GPURTC_ERROR_ARGUMENT, "overlap");
    assert_numbered(buffer, 0);

    uint32_t first;
    assert_ok(gpurtc_buffer_copy(buffer, 0, buffer, 32, 32, NULL, &test_error));
    assert_ok(gpurtc_buffer_read(buffer, 0, &first, sizeof first, NULL, &test_error));
    assert_int_equal(first, 8);
    gpurtc_buffer_destroy(buffer);
}

static void too_much_memory_is_an_error_that_the_device_survives(void **state)
{
    (void)state;
    gpurtc_buffer *buffer = NULL;
    assert_fails(gpurtc_buffer_create(device, (size_t)1 << 46, NULL, &buffer, &test_error),
                 GPURTC_ERROR_MEMORY, "70368744177664 bytes", gpurtc_device_get_info(device)->name);
    assert_null(buffer);
    buffer = numbered_buffer(device, 16);
    assert_numbered(buffer, 0);
    gpurtc_buffer_destroy(buffer);
}

int test_memory(void)
{
    const struct CMUnitTest memory[] = {
        cmocka_unit_test(random_transfers_on_the_default_stream_match_the_host),
        cmocka_unit_test(random_transfers_on_a_stream_match_the_host),
        cmocka_unit_test(pinned_memory_goes_to_the_device_and_back),
        cmocka_unit_test(nothing_is_a_valid_size),
        cmocka_unit_test(a_range_outside_the_buffer_is_refused_and_changes_nothing),
        cmocka_unit_test(too_much_memory_is_an_error_that_the_device_survives),
    };
    return cmocka_run_group_tests(memory, NULL, NULL);
}
