#include "common/tool.h"
#include "common/progress.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

enum {
    OPTION_JSON = 0x7000
};

static const char *program_name = "gpurtc";

struct dispatch {
    const struct tool_command *commands;
    const struct tool_command *chosen;
    int first_argument;
};

static void print_version(FILE *stream, struct argp_state *state)
{
    (void)state;
    fprintf(stream, "%s %s\n", program_name, gpurtc_version());
}

static error_t parse_command(int key, char *argument, struct argp_state *state)
{
    struct dispatch *dispatch = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    for (const struct tool_command *command = dispatch->commands; command->name; command++)
        if (strcmp(command->name, argument) == 0)
            dispatch->chosen = command;
    if (!dispatch->chosen)
        argp_error(state, "there is no command '%s'", argument);
    dispatch->first_argument = state->next - 1;
    state->next = state->argc;
    return 0;
}

/* argp prints what follows the vertical tab after the options. */
static char *describe_commands(const char *summary, const struct tool_command *commands)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = tool_need(open_memstream(&text, &size));
    fprintf(stream, "%s\n\nCommands:\n", summary);
    for (const struct tool_command *command = commands; command->name; command++)
        fprintf(stream, "  %-10s %s\n", command->name, command->summary);
    fprintf(stream,
            "\nOptions:\vEach command has its own help: %s COMMAND --help\n"
            "Exit status: 0 done, 1 failed, 2 wrong usage.",
            program_name);
    fclose(stream);
    return tool_need(text);
}

int tool_main(const char *program, const char *summary, const struct tool_command *commands,
              int argc, char **argv)
{
    program_name = program;
    argp_program_version_hook = print_version;
    argp_err_exit_status = EXIT_USAGE;

    struct dispatch dispatch = {.commands = commands};
    char *help = describe_commands(summary, commands);
    struct argp argp = {.parser = parse_command, .args_doc = "COMMAND [ARGUMENT...]", .doc = help};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &dispatch);
    free(help);
    if (!dispatch.chosen)
        return EXIT_USAGE;

    static char full_name[64];
    snprintf(full_name, sizeof full_name, "%s %s", program, dispatch.chosen->name);
    argv[dispatch.first_argument] = full_name;
    int status =
        dispatch.chosen->run(argc - dispatch.first_argument, argv + dispatch.first_argument);
    if (fflush(stdout) != 0 || ferror(stdout))
        return tool_fail("cannot write the output: %s", strerror(errno));
    return status;
}

struct json_parse {
    void *command_input;
    bool *json;
};

static error_t parse_json(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    struct json_parse *parse = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = parse->command_input;
    else if (key == OPTION_JSON)
        *parse->json = true;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

void tool_parse(const struct argp *argp, int argc, char **argv, void *input, bool *json)
{
    static const struct argp_option options[] = {
        {"json", OPTION_JSON, NULL, 0, "Print the result as JSON", -1}, {0}};
    const struct argp_child children[] = {{.argp = argp}, {0}};
    const struct argp with_json = {.options = options, .parser = parse_json, .children = children};
    struct json_parse parse = {input, json};
    error_t problem = json ? argp_parse(&with_json, argc, argv, ARGP_IN_ORDER, NULL, &parse)
                           : argp_parse(argp, argc, argv, ARGP_IN_ORDER, NULL, input);
    if (problem)
        exit(tool_fail("cannot read the arguments: %s", strerror(problem)));
}

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list list)
{
    progress_clear();
    fflush(stdout);
    fprintf(stderr, "%s: ", program_name);
    vfprintf(stderr, format, list);
    fputc('\n', stderr);
}

void tool_note(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    print_message(format, list);
    va_end(list);
}

int tool_fail(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    print_message(format, list);
    va_end(list);
    return EXIT_FAILURE;
}

int tool_finish(gpurtc_error *error)
{
    if (!error)
        return EXIT_SUCCESS;
    const char *message = gpurtc_error_message(error);
    const char *log = gpurtc_error_log(error);
    tool_note("%s", message);
    if (*log && !strstr(message, log))
        fprintf(stderr, "%s%s", log, log[strlen(log) - 1] == '\n' ? "" : "\n");
    gpurtc_error_destroy(error);
    return EXIT_FAILURE;
}

void *tool_need(void *allocated)
{
    if (!allocated)
        exit(tool_fail("out of memory"));
    return allocated;
}

void *tool_grow(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? tool_need(reallocarray(items, count ? 2 * count : 1, size)) : items;
}

char *tool_format(const char *format, ...)
{
    char *text = NULL;
    va_list list;
    va_start(list, format);
    int length = vasprintf(&text, format, list);
    va_end(list);
    return tool_need(length < 0 ? NULL : text);
}

json_t *tool_json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    char *plain = tool_need(text ? strdup(text) : NULL);
    for (char *next = plain; *next; next++)
        if ((unsigned char)*next >= 0x80)
            *next = '?';
    value = json_string(plain);
    free(plain);
    return tool_need(value);
}

void tool_print_json(json_t *value)
{
    json_dumpf(tool_need(value), stdout, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
}
