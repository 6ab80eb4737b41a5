#include "base/log.h"

#include "base/digest.h"
#include "base/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past this many distinct warnings the oldest is forgotten, and may be said again. */
enum {
    REMEMBERED_WARNINGS = 512
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static gpurtc_log_callback *listener;
static void *listener_user;
static uint64_t warned[REMEMBERED_WARNINGS];
static size_t warned_count;

/* The thread that held the lock does not exist in a child. */
static void renew_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

static void take_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&lock);
}

static bool is_first_warning(const char *topic)
{
    uint64_t mark = checksum_of((struct view){topic, strlen(topic)});
    for (size_t i = 0; i < warned_count && i < REMEMBERED_WARNINGS; i++)
        if (warned[i] == mark)
            return false;
    warned[warned_count++ % REMEMBERED_WARNINGS] = mark;
    return true;
}

static PRINTF_LIKE(3, 0) void emit(gpurtc_log_level level, const char *topic, const char *format,
                                   va_list list)
{
    static const char *const labels[] = {"", "error", "warning", "info", "debug"};
    char *message;
    if (!log_enabled(level) || vasprintf(&message, format, list) < 0)
        return;
    take_lock();
    if (level != GPURTC_LOG_WARNING || is_first_warning(topic ? topic : message)) {
        if (listener)
            listener(listener_user, level, message);
        else
            fprintf(stderr, "gpurtc: %s: %s\n", labels[level], message);
    }
    pthread_mutex_unlock(&lock);
    free(message);
}

bool log_enabled(gpurtc_log_level level)
{
    return level <= settings_get()->log_level;
}

void log_warning(const char *topic, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    emit(GPURTC_LOG_WARNING, topic, format, list);
    va_end(list);
}

void log_info(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    emit(GPURTC_LOG_INFO, NULL, format, list);
    va_end(list);
}

void log_debug(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    emit(GPURTC_LOG_DEBUG, NULL, format, list);
    va_end(list);
}

void gpurtc_log_set_callback(gpurtc_log_callback *callback, void *user)
{
    take_lock();
    listener = callback;
    listener_user = user;
    pthread_mutex_unlock(&lock);
}
