#include "commands.h"
#include "common/detector_file.h"
#include "common/table.h"
#include "common/tool.h"

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    const char **name = state->input;
    if (key != ARGP_KEY_ARG || *name)
        return ARGP_ERR_UNKNOWN;
    *name = argument;
    return 0;
}

static const struct argp argp = {
    .parser = parse_option,
    .args_doc = "[NAME|FILE]",
    .doc = "List the built-in detectors, or check one detector and print it as a detector file."
           "\vTo describe a detector of your own, start from the nearest:\n"
           "  gpurtc-track detector alice-its > mine.json",
};

static void list_detectors(bool json)
{
    const gpurtc_detector *detector;
    if (json) {
        json_t *names = json_array();
        for (size_t i = 0; (detector = gpurtc_detector_builtin(i)); i++)
            json_array_append_new(names, json_string(detector->name));
        tool_print_json(json_pack("{so}", "detectors", names));
        return;
    }
    struct table *table = table_create("name\t>layers");
    for (size_t i = 0; (detector = gpurtc_detector_builtin(i)); i++)
        table_add(table, "%s\t%zu", detector->name, detector->layer_count);
    table_print(table);
}

/* A line for each layer, field point and pass, which is how people compare and edit them. */
static void print_detector(const gpurtc_detector *detector)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(9);
    json_t *root = tool_need(detector_to_json(detector)), *value;
    const char *key, *separator = "{";
    json_object_foreach(root, key, value)
    {
        printf("%s\n  \"%s\": ", separator, key);
        separator = ",";
        for (size_t i = 0; i < json_array_size(value); i++) {
            printf("%s\n    ", i ? "," : "[");
            json_dumpf(json_array_get(value, i), stdout, flags);
        }
        if (json_array_size(value) > 0)
            printf("\n  ]");
        else
            json_dumpf(value, stdout, flags);
    }
    printf("\n}\n");
    json_decref(root);
}

int command_detector(int argc, char **argv)
{
    const char *name = NULL;
    bool json = false;
    tool_parse(&argp, argc, argv, &name, &json);
    gpurtc_detector *detector = NULL;
    gpurtc_error *error = NULL;
    if (!name)
        list_detectors(json);
    else if (!detector_open(name, &detector, &error))
        print_detector(detector);
    free(detector);
    return tool_finish(error);
}
