/* Making the error objects that failing calls hand back. Everything here accepts a NULL `error`. */
#ifndef GPURTC_BASE_ERROR_H
#define GPURTC_BASE_ERROR_H

#include <gpurtc/gpurtc.h>
#include <stdarg.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Stores a new error and yields `status`. A macro, so that static analysis sees the value. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), (status))
#define FAIL_MEMORY(error) FAIL(error, GPURTC_ERROR_MEMORY, "out of host memory")

void error_set(gpurtc_error **error, gpurtc_status status, const char *cause, ...)
    PRINTF_LIKE(3, 4);
void error_set_list(gpurtc_error **error, gpurtc_status status, const char *cause, va_list list)
    PRINTF_LIKE(3, 0);

/* These amend the error that was just stored. */
void error_remedy(gpurtc_error **error, const char *remedy, ...) PRINTF_LIKE(2, 3);
void error_log(gpurtc_error **error, const char *log);
/* Puts "context: " before the cause. */
void error_context(gpurtc_error **error, const char *context, ...) PRINTF_LIKE(2, 3);

/* Stores a copy of `original` and returns its status. */
gpurtc_status error_copy(gpurtc_error **error, const gpurtc_error *original);
/* Hands `original` over, or destroys it if no error is wanted. Returns its status. */
gpurtc_status error_pass(gpurtc_error **error, gpurtc_error *original);

#endif
