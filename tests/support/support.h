/* What every C test uses: cmocka, a scratch folder, and assertions on the library's errors. */
#ifndef GPURTC_TESTS_SUPPORT_H
#define GPURTC_TESTS_SUPPORT_H

#include <gpurtc/gpurtc.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* The exit status of a test program that cannot run here. */
enum {
    EXIT_SKIP = 77
};

/* Pass &test_error to the call inside these two. */
extern _Thread_local gpurtc_error *test_error;
#define assert_ok(call) check_ok((call), __FILE__, __LINE__)
/* The call fails with `status`, and its message or log has each of the texts that follow. */
#define assert_fails(call, status, ...) \
    check_fails((call), (status), (const char *const[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)

void check_ok(gpurtc_status status, const char *file, int line);
void check_fails(gpurtc_status status, gpurtc_status expected, const char *const *parts,
                 const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* Call first in main. Makes the scratch folder, which goes at exit, and points the library's and
 * the vendors' caches into it. */
void scratch_start(void);
/* A path in the scratch folder. It lasts until 64 more have been made. */
const char *scratch_path(const char *name);
/* Writes a file there, making its folders, and returns its path. */
const char *scratch_write(const char *name, const char *text);
void scratch_remove(const char *name);

/* The next number of a seeded sequence. */
uint64_t random_next(uint64_t *state);

#endif
