/* The library's only output: to the application's callback, or else to stderr. */
#ifndef GPURTC_BASE_LOG_H
#define GPURTC_BASE_LOG_H

#include "base/error.h"

/* Says it only the first time that the process warns about `topic`. With a NULL topic, the first
 * time that it has this very message. */
void log_warning(const char *topic, const char *format, ...) PRINTF_LIKE(2, 3);
void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_debug(const char *format, ...) PRINTF_LIKE(1, 2);
/* For messages that cost something to put together. */
bool log_enabled(gpurtc_log_level level);

#endif
