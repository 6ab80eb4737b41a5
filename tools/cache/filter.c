#include "filter.h"
#include "format.h"

#include <fnmatch.h>
#include <string.h>
#include <time.h>

#define SEPARATORS ",; "

enum {
    OPTION_NAME = 0x5000,
    OPTION_TARGET,
    OPTION_OLDER_THAN,
    OPTION_NEWER_THAN
};

uint64_t parse_duration(struct argp_state *state, const char *option, const char *text)
{
    uint64_t seconds = 0;
    /* Whoever types a bare 30 may well mean days, as find and tmpwatch have it. */
    bool has_unit = text[strspn(text, "0123456789. ")] != '\0';
    if (!has_unit || !gpurtc_cache_parse_duration(text, &seconds) || seconds == 0)
        argp_error(state, "%s is '%s', but it takes a time with its unit: 90s, 15m, 12h, 30d, 2w",
                   option, text);
    return seconds;
}

static void add_targets(struct argp_state *state, struct filter *filter, const char *text)
{
    char *names = NULL;
    gpurtc_error *error = NULL;
    if (!strpbrk(text, "*?") && gpurtc_cache_parse_targets(text, &names, &error))
        argp_error(state, "%s", gpurtc_error_message(error));
    char *earlier = filter->targets;
    filter->targets = tool_format("%s,%s", earlier ? earlier : "", names ? names : text);
    free(earlier);
    free(names);
}

static error_t parse_filter(int key, char *argument, struct argp_state *state)
{
    struct filter *filter = state->input;
    switch (key) {
    case OPTION_NAME:
        filter->name = argument;
        return 0;
    case OPTION_TARGET:
        add_targets(state, filter, argument);
        return 0;
    case OPTION_OLDER_THAN:
        filter->older_than = parse_duration(state, "--older-than", argument);
        return 0;
    case OPTION_NEWER_THAN:
        filter->newer_than = parse_duration(state, "--newer-than", argument);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"name", OPTION_NAME, "PATTERN", 0, "Of this bundle, or with this kernel; * and ? match", 0},
    {"target", OPTION_TARGET, "LIST", 0, "For these targets: sm_90, 8.0, hopper, 'gfx*'", 0},
    {"arch", 0, NULL, OPTION_ALIAS, NULL, 0},
    {"older-than", OPTION_OLDER_THAN, "TIME", 0, "Not used for this long: 12h, 30d, 2w", 0},
    {"newer-than", OPTION_NEWER_THAN, "TIME", 0, "Used within this time", 0},
    {0},
};
static const struct argp filter_argp = {.options = options, .parser = parse_filter};
const struct argp_child filter_children[] = {{&filter_argp, 0, "Only the entries:", 1}, {0}};

error_t filter_parse_alone(int key, char *argument, struct argp_state *state)
{
    (void)argument;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = state->input;
    return 0;
}

static bool matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

static bool has_name(const gpurtc_entry *entry, const char *pattern)
{
    bool found = matches(pattern, entry->name);
    for (size_t i = 0; i < entry->kernel_count && !found; i++)
        found = matches(pattern, entry->kernels[i]->name);
    return found;
}

/* "gfx90a" takes in "gfx90a:xnack-", and "sm_86" takes in "sm_86(compute_80)". */
static bool has_target(const gpurtc_entry *entry, const char *targets)
{
    char *patterns = tool_need(strdup(targets));
    char *processor = tool_need(strndup(entry->target, strcspn(entry->target, ":(")));
    bool found = false;
    char *rest = NULL;
    for (const char *pattern = strtok_r(patterns, SEPARATORS, &rest); pattern && !found;
         pattern = strtok_r(NULL, SEPARATORS, &rest))
        found = matches(pattern, entry->target) || matches(pattern, processor);
    free(processor);
    free(patterns);
    return found;
}

bool filter_is_set(const struct filter *filter)
{
    return filter->name || filter->targets || filter->older_than || filter->newer_than;
}

bool filter_accepts(const struct filter *filter, const gpurtc_entry *entry)
{
    int64_t age = time(NULL) - entry_time(entry);
    return (!filter->name || has_name(entry, filter->name)) &&
           (!filter->targets || has_target(entry, filter->targets)) &&
           (!filter->older_than || age >= (int64_t)filter->older_than) &&
           (!filter->newer_than || age < (int64_t)filter->newer_than);
}

void filter_free(struct filter *filter)
{
    free(filter->targets);
}
