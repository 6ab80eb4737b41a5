/* extract, export and import. */
#include "common/output.h"
#include "filter.h"
#include "format.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct transfer {
    struct filter filter;
    bool has_filter;
    const char *output;
    const char **arguments;
    size_t count;
    bool json;
};

static const struct argp_option output_options[] = {
    {"output", 'o', "FILE", 0, "The file to write; - is the standard output", 0}, {0}};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct transfer *transfer = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        if (transfer->has_filter)
            state->child_inputs[0] = &transfer->filter;
        return 0;
    case 'o':
        transfer->output = argument;
        return 0;
    case ARGP_KEY_ARG:
        transfer->arguments = tool_grow(transfer->arguments, transfer->count, sizeof argument);
        transfer->arguments[transfer->count++] = argument;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool writes_to_stdout(const struct transfer *transfer)
{
    return output_is_stdout(transfer->output);
}

static void check_output(struct argp_state *state, const struct transfer *transfer)
{
    if (!transfer->output || !*transfer->output)
        argp_error(state, "name the file to write with -o FILE");
    else if (writes_to_stdout(transfer) && transfer->json)
        argp_error(state, "--json and -o - would both write to the standard output");
}

static gpurtc_status write_file(const char *path, const void *data, size_t size,
                                gpurtc_error **error)
{
    struct output output;
    gpurtc_status status = output_open(&output, path, error);
    if (status != GPURTC_OK)
        return status;
    fwrite(data, 1, size, output.stream);
    return output_commit(&output, error);
}

static error_t parse_extract(int key, char *argument, struct argp_state *state)
{
    const struct transfer *transfer = state->input;
    if (key != ARGP_KEY_END)
        return parse_option(key, argument, state);
    if (transfer->count == 0)
        argp_error(state, "name an entry by its key, as `gpurtc-cache list` shows it");
    check_output(state, transfer);
    return 0;
}

int command_extract(int argc, char **argv)
{
    static const struct argp argp = {
        .options = output_options,
        .parser = parse_extract,
        .args_doc = "KEY... -o FILE",
        .doc = "Write an entry's code as the driver gets it: a fatbin, cubin, PTX, AMD code object "
               "or OpenCL binary.\vSeveral keys, of the same CUDA kernels for different targets, "
               "give one fatbin. A key may be shortened to any start that only one entry has.",
    };
    struct transfer transfer = {0};
    command_parse(&argp, argc, argv, &transfer, &transfer.json);
    gpurtc_error *error = NULL;
    void *code = NULL;
    size_t size = 0;
    if (gpurtc_cache_extract(transfer.arguments, transfer.count, &code, &size, &error) == GPURTC_OK)
        write_file(transfer.output, code, size, &error);
    if (!error && transfer.json) {
        json_t *object = json_object();
        json_put_text(object, "path", transfer.output);
        json_put_count(object, "bytes", size);
        tool_print_json(object);
    }
    free(code);
    free(transfer.arguments);
    return tool_finish(error);
}

static error_t parse_export(int key, char *argument, struct argp_state *state)
{
    const struct transfer *transfer = state->input;
    if (key != ARGP_KEY_END)
        return parse_option(key, argument, state);
    if (transfer->count)
        argp_error(state, "name the archive with -o FILE, and choose entries with --name or "
                          "--target");
    check_output(state, transfer);
    return 0;
}

static bool is_exported(void *user, const gpurtc_entry *entry)
{
    return filter_accepts(user, entry);
}

static const char *tuning_phrase(const gpurtc_cache_report *report, char *text, size_t size)
{
    snprintf(text, size, " and %" PRIu64 " tuning result%s", report->tuning_results,
             report->tuning_results == 1 ? "" : "s");
    return report->tuning_results ? text : "";
}

static void print_exported(const struct transfer *transfer, const gpurtc_cache_report *report)
{
    uint64_t left_out = report->damaged + report->newer + report->unreadable;
    if (left_out)
        tool_note("warning: left out %s that could not be used; see gpurtc-cache verify",
                  format_entries(left_out).text);
    if (transfer->json) {
        json_t *object = json_object();
        json_put_text(object, "path", transfer->output);
        json_put_count(object, "entries", report->entries);
        json_put_count(object, "tuning_results", report->tuning_results);
        json_put_count(object, "bytes", report->bytes);
        json_put_count(object, "left_out", left_out);
        tool_print_json(object);
    } else if (!writes_to_stdout(transfer)) {
        char tuning[64];
        printf("Exported %s%s to %s (%s)\n", format_entries(report->entries).text,
               tuning_phrase(report, tuning, sizeof tuning), transfer->output,
               format_size(report->bytes).text);
    }
}

int command_export(int argc, char **argv)
{
    static const struct argp argp = {
        .options = output_options,
        .parser = parse_export,
        .args_doc = "-o FILE",
        .doc = "Pack the entries and the tuning results into an archive.\v"
               "Import it on another machine, or name it in GPURTC_CACHE_PATH as it is.",
        .children = filter_children,
    };
    struct transfer transfer = {.has_filter = true};
    command_parse(&argp, argc, argv, &transfer, &transfer.json);
    gpurtc_error *error = NULL;
    gpurtc_cache_report report = {.size = sizeof report};
    void *archive = NULL;
    size_t size = 0;
    gpurtc_cache_export(is_exported, &transfer.filter, &archive, &size, &report, &error);
    /* An empty archive would only be found out on the farm. */
    bool is_filtered = filter_is_set(&transfer.filter);
    if (!error && report.entries == 0 && (is_filtered || report.tuning_results == 0))
        gpurtc_error_set(&error, GPURTC_ERROR_NOT_FOUND, "see gpurtc-cache list",
                         "there is nothing to export: %s",
                         is_filtered ? "no entry matches" : "the cache has no entries");
    if (!error && write_file(transfer.output, archive, size, &error) == GPURTC_OK)
        print_exported(&transfer, &report);
    free(archive);
    free(transfer.arguments);
    filter_free(&transfer.filter);
    return tool_finish(error);
}

static error_t parse_import(int key, char *argument, struct argp_state *state)
{
    const struct transfer *transfer = state->input;
    if (key != ARGP_KEY_END)
        return parse_option(key, argument, state);
    if (transfer->count != 1)
        argp_error(state, "name one archive that `gpurtc-cache export` wrote");
    return 0;
}

static gpurtc_status import_stdin(gpurtc_cache_report *report, gpurtc_error **error)
{
    char *archive = NULL;
    size_t size = 0;
    FILE *copy = tool_need(open_memstream(&archive, &size));
    char block[1 << 16];
    for (size_t count; (count = fread(block, 1, sizeof block, stdin)) > 0;)
        tool_need(fwrite(block, 1, count, copy) == count ? copy : NULL);
    int problem = ferror(stdin) ? errno : 0;
    fclose(copy);
    gpurtc_status status =
        problem ? gpurtc_error_set(error, GPURTC_ERROR_IO, NULL,
                                   "cannot read the standard input: %s", strerror(problem))
                : gpurtc_cache_import(archive, size, report, error);
    free(archive);
    return status;
}

static void print_imported(const gpurtc_cache_report *report, bool json)
{
    uint64_t present = report->entries - report->added - report->newer;
    if (json) {
        json_t *object = json_object();
        json_put_count(object, "added", report->added);
        json_put_count(object, "present", present);
        json_put_count(object, "newer", report->newer);
        json_put_count(object, "tuning_results", report->tuning_results);
        tool_print_json(object);
        return;
    }
    char tuning[64];
    printf("Imported %s%s", format_entries(report->added).text,
           tuning_phrase(report, tuning, sizeof tuning));
    if (present)
        printf("; %" PRIu64 " there already", present);
    if (report->newer)
        printf("; left alone %" PRIu64 " that a newer release has written", report->newer);
    putchar('\n');
}

int command_import(int argc, char **argv)
{
    static const struct argp argp = {
        .parser = parse_import,
        .args_doc = "FILE",
        .doc = "Add an exported archive to the cache folder; - is the standard input.\v"
               "A damaged or cut-off archive changes nothing. An archive holds code that jobs will "
               "run, so take it only from a source that you would take a program from.",
    };
    struct transfer transfer = {0};
    command_parse(&argp, argc, argv, &transfer, &transfer.json);
    gpurtc_error *error = NULL;
    gpurtc_cache_report report = {.size = sizeof report};
    const char *path = transfer.arguments[0];
    if (strcmp(path, "-") == 0)
        import_stdin(&report, &error);
    else
        gpurtc_cache_import_file(path, &report, &error);
    if (!error)
        print_imported(&report, transfer.json);
    free(transfer.arguments);
    return tool_finish(error);
}
