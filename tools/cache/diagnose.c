/* config and doctor. */
#include "common/table.h"
#include "format.h"

#include <string.h>

struct lookup {
    const char *name;
    char *value;
};

static void keep_value(void *user, const gpurtc_setting *setting)
{
    struct lookup *lookup = user;
    if (strcmp(setting->name, lookup->name) == 0)
        lookup->value = strdup(setting->value);
}

char *setting_value(const char *name)
{
    struct lookup lookup = {name, NULL};
    gpurtc_list_settings(keep_value, &lookup);
    return tool_need(lookup.value);
}

void note_empty_cache(void)
{
    char *folder = setting_value("GPURTC_CACHE_DIR");
    tool_note("there are no entries (cache folder: %s)", folder);
    free(folder);
}

/* Here, only --cache-dir is the program's own setting. */
static const char *origin_of(const gpurtc_setting *setting)
{
    return strcmp(setting->origin, "program") == 0 ? "--cache-dir" : setting->origin;
}

static void add_setting_json(void *user, const gpurtc_setting *setting)
{
    json_t *object = json_object();
    json_put_text(object, "value", setting->value);
    json_put_text(object, "origin", origin_of(setting));
    json_put_text(object, "problem", setting->problem);
    json_put(user, setting->name, object);
}

static void add_setting_row(void *user, const gpurtc_setting *setting)
{
    table_add(user, "%s\t%s\t%s", setting->name, origin_of(setting), setting->value);
}

static void report_bad_setting(void *user, const gpurtc_setting *setting)
{
    if (setting->problem)
        *(int *)user = tool_fail("%s", setting->problem);
}

int command_config(int argc, char **argv)
{
    static const struct argp argp = {
        .doc = "Show each setting's value and where it came from. No secret is shown.\v"
               "The exit status is 1 if a variable has a bad value.",
    };
    bool json = false;
    command_parse(&argp, argc, argv, NULL, &json);
    if (json) {
        json_t *settings = json_object();
        gpurtc_list_settings(add_setting_json, settings);
        tool_print_json(settings);
    } else {
        struct table *table = table_create("SETTING\tFROM\tVALUE");
        gpurtc_list_settings(add_setting_row, table);
        table_print(table);
    }
    int status = EXIT_SUCCESS;
    gpurtc_list_settings(report_bad_setting, &status);
    return status;
}

static const char *const verdict_names[] = {
    [GPURTC_VERDICT_OK] = "ok",
    [GPURTC_VERDICT_ABSENT] = "absent",
    [GPURTC_VERDICT_WARNING] = "warning",
    [GPURTC_VERDICT_PROBLEM] = "problem",
};

static void add_finding_json(void *user, const gpurtc_finding *finding)
{
    json_t *object = json_object();
    json_put_text(object, "section", finding->section);
    json_put_text(object, "subject", finding->subject);
    json_put_text(object, "verdict", verdict_names[finding->verdict]);
    json_put_text(object, "text", finding->text);
    json_put_text(object, "remedy", *finding->remedy ? finding->remedy : NULL);
    json_add(user, object);
}

enum {
    VERDICT_WIDTH = 8,
    SUBJECT_WIDTH = 14,
    TEXT_COLUMN = 2 + VERDICT_WIDTH + 1 + SUBJECT_WIDTH + 1
};

/* The cursor is in the text's column already. */
static void print_lines(const char *text)
{
    for (int indent = 0; *text; indent = TEXT_COLUMN) {
        int length = (int)strcspn(text, "\n");
        printf("%*s%.*s\n", indent, "", length, text);
        text += length + strspn(text + length, "\n ");
    }
}

/* Printed as they come, so that a driver that hangs shows where. */
static void print_finding(void *user, const gpurtc_finding *finding)
{
    struct phrase *section = user;
    if (strcmp(section->text, finding->section) != 0) {
        printf("%s%s\n", *section->text ? "\n" : "", finding->section);
        snprintf(section->text, sizeof section->text, "%s", finding->section);
    }
    printf("  %-*s %-*s ", VERDICT_WIDTH, verdict_names[finding->verdict], SUBJECT_WIDTH,
           finding->subject);
    print_lines(*finding->text ? finding->text : "-");
    if (*finding->remedy) {
        printf("%*s", TEXT_COLUMN, "remedy: ");
        print_lines(finding->remedy);
    }
    fflush(stdout);
}

int command_doctor(int argc, char **argv)
{
    static const struct argp argp = {
        .doc = "Check each back end's libraries and devices and the cache's tiers, and compile and "
               "run a small kernel on every device.\v"
               "The exit status is 1 if there is a problem. Warnings, and back ends that are "
               "absent and not needed, leave it 0.",
    };
    bool json = false;
    command_parse(&argp, argc, argv, NULL, &json);
    gpurtc_verdict verdict;
    if (json) {
        json_t *findings = json_array();
        verdict = gpurtc_doctor(add_finding_json, findings);
        json_t *object = json_object();
        json_put(object, "ok", json_boolean(verdict != GPURTC_VERDICT_PROBLEM));
        json_put(object, "findings", findings);
        tool_print_json(object);
    } else {
        verdict = gpurtc_doctor(print_finding, &(struct phrase){""});
        printf("\n%s\n", verdict == GPURTC_VERDICT_PROBLEM   ? "There are problems: see above."
                         : verdict == GPURTC_VERDICT_WARNING ? "No problem, but see the warnings."
                                                             : "All is well.");
    }
    return verdict == GPURTC_VERDICT_PROBLEM ? EXIT_FAILURE : EXIT_SUCCESS;
}
