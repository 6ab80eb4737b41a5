/* What the programs with subcommands share: dispatch, exit statuses, messages and JSON.
 * Results go to stdout; everything else goes to stderr. */
#ifndef GPURTC_TOOLS_COMMON_TOOL_H
#define GPURTC_TOOLS_COMMON_TOOL_H

#include <argp.h>
#include <gpurtc/gpurtc.h>
#include <jansson.h>
#include <stdlib.h>

/* Beside EXIT_SUCCESS and EXIT_FAILURE. argp_error() exits with it. */
enum {
    EXIT_USAGE = 2
};

struct tool_command {
    const char *name;
    const char *summary;
    /* argv[0] is "PROGRAM COMMAND", which argp shows. Returns the exit status. */
    int (*run)(int argc, char **argv);
};

/* All of main: --help, --version, the command, and a check that stdout took all the output.
 * `commands` ends with {0}. */
int tool_main(const char *program, const char *summary, const struct tool_command *commands,
              int argc, char **argv);

/* Parses a command's arguments, or exits. Unless `json` is NULL the command takes --json too. */
void tool_parse(const struct argp *argp, int argc, char **argv, void *input, bool *json);

/* Prints "PROGRAM: text" and a newline. */
void tool_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, and returns EXIT_FAILURE. */
int tool_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints the error with its log, destroys it, and returns EXIT_FAILURE. NULL is EXIT_SUCCESS. */
int tool_finish(gpurtc_error *error);

/* Returns what was just allocated, or says that memory ran out and exits. */
void *tool_need(void *allocated) __attribute__((returns_nonnull));

/* Makes room for element number `count` in an array that only this function has grown. */
void *tool_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
/* The caller frees it. */
char *tool_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A JSON string that cannot fail: null for NULL, and '?' for what is not UTF-8. */
json_t *tool_json_text(const char *text);
/* Prints the value and releases it. */
void tool_print_json(json_t *value);

#endif
