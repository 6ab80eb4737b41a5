/* The options that pick entries by name, target and age. */
#ifndef GPURTC_TOOLS_CACHE_FILTER_H
#define GPURTC_TOOLS_CACHE_FILTER_H

#include "commands.h"

/* Starts as {0}, which accepts every entry. */
struct filter {
    const char *name;
    char *targets; /* names or patterns, with commas between */
    uint64_t older_than;
    uint64_t newer_than;
};

/* For a command's `children`. The child's input is a struct filter. */
extern const struct argp_child filter_children[];
/* The parser of a command that has no other options. Its input is the struct filter. */
error_t filter_parse_alone(int key, char *argument, struct argp_state *state);

bool filter_is_set(const struct filter *filter);
bool filter_accepts(const struct filter *filter, const gpurtc_entry *entry);
void filter_free(struct filter *filter);

/* Reads an option's duration, or ends with a usage error. */
uint64_t parse_duration(struct argp_state *state, const char *option, const char *text);

#endif
