/* Sorts pasted flags by what they mean, following the rules in options_table.c. */
#include "request/options_table.h"

#include "target/target.h"

#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
    FLAG_LIMIT = 4096
};

/* One flag, with its value, on its way into `options`. */
struct flag {
    struct arena *arena;
    gpurtc_backend backend;
    struct options *options;
    const struct flag_rule *rule;
    const char *text;  /* as given, for messages */
    const char *value; /* "" if it takes none; NULL if it is missing */
    size_t word_count;
};

/* ---- Finding the rule ---- */

/* Whether `word` is this name of the rule. `next` is the word after it, or NULL. */
static bool match_name(struct flag *flag, struct view name, const char *word, const char *next)
{
    if (strncmp(word, name.data, name.size) != 0)
        return false;
    const char *rest = word + name.size;
    enum flag_form form = flag->rule->form;
    bool takes_next = form == FORM_VALUE || form == FORM_JOINED ||
                      (form == FORM_OPTIONAL && next && next[0] != '-');
    flag->word_count = !*rest && takes_next && next ? 2 : 1;
    if (!*rest) {
        flag->value = takes_next ? next : "";
        return true;
    }
    flag->value = rest + (*rest == '=');
    return form == FORM_JOINED || form == FORM_PREFIX || (form != FORM_BARE && *rest == '=');
}

static bool match_rule(struct flag *flag, const char *word, const char *next)
{
    const char *names = flag->rule->names;
    for (struct view name; words_next(&names, &name);)
        if (match_name(flag, name, word, next))
            return true;
    return false;
}

static gpurtc_status find_rule(struct flag *flag, const char *word, const char *next,
                               gpurtc_error **error)
{
    const char *choices = "";
    for (flag->rule = flag_rules; flag->rule < flag_rules + flag_rule_count; flag->rule++) {
        if (!match_rule(flag, word, next))
            continue;
        if (!flag->value)
            return FAIL(error, GPURTC_ERROR_ARGUMENT, "the option '%s' needs a value", word);
        flag->text = flag->word_count == 1 ? word : arena_format(flag->arena, "%s %s", word, next);
        if (!flag->rule->values || words_contain(flag->rule->values, flag->value))
            return GPURTC_OK;
        choices = arena_format(flag->arena, "%s %s", choices, flag->rule->values);
    }
    if (*choices) {
        error_set(error, GPURTC_ERROR_ARGUMENT, "the option '%s' has a bad value", flag->text);
        error_remedy(error, "choose from%s", choices);
    } else if (word[0] != '-') {
        error_set(error, GPURTC_ERROR_ARGUMENT, "'%s' is not a compiler option", word);
        error_remedy(error, "leave out the compiler's name and the files, and quote a value that "
                            "has blanks");
    } else {
        error_set(error, GPURTC_ERROR_ARGUMENT,
                  "the option '%s' has no equivalent in the run-time compilers", word);
        error_remedy(error, "remove it, or give each option as a word of its own");
    }
    return GPURTC_ERROR_ARGUMENT;
}

/* ---- Applying it ---- */

static gpurtc_status refuse(const struct flag *flag, const char *reason, gpurtc_error **error)
{
    return FAIL(error, GPURTC_ERROR_ARGUMENT, "the option '%s' %s", flag->text, reason);
}

static void note(const struct flag *flag, const char *reason)
{
    const char *text = arena_format(flag->arena, "%s %s", flag->text, reason);
    if (!strings_contain(&flag->options->notes, text))
        strings_add(flag->arena, &flag->options->notes, text);
}

/* False if the flags are not for that back end. */
static bool give(const struct flag *flag, gpurtc_backend backend, const char *option)
{
    if (flag->backend != GPURTC_BACKEND_ANY && flag->backend != backend)
        return false;
    strings_add(flag->arena, &flag->options->compiler[backend], option);
    return true;
}

static void note_other_backend(const struct flag *flag)
{
    note(flag, arena_format(flag->arena, "has no equivalent on %s, and was dropped",
                            gpurtc_backend_name(flag->backend)));
}

/* A value that no compiler can take for a second option or a path. */
static bool is_plain(const char *value)
{
    return *value && value[strspn(value, ALPHANUMERIC ",.+=-")] == '\0';
}

static gpurtc_status spell(const struct flag *flag, gpurtc_error **error)
{
    if (flag->rule->form != FORM_BARE && !is_plain(flag->value))
        return refuse(flag, "has a bad value", error);
    for (gpurtc_backend backend = GPURTC_BACKEND_CUDA; (int)backend < BACKEND_COUNT; backend++) {
        const char *spellings = flag_spelling(flag->rule, backend);
        for (struct view word; words_next(&spellings, &word);) {
            const char *start = word.data;
            const char *value = start[word.size - 1] == '=' ? flag->value : "";
            give(flag, backend, arena_format(flag->arena, "%.*s%s", (int)word.size, start, value));
        }
    }
    if (flag->backend && !flag_spelling(flag->rule, flag->backend) && !flag->rule->reason)
        note_other_backend(flag);
    return GPURTC_OK;
}

static void forget_definition(struct strings *definitions, const char *name, size_t length)
{
    size_t kept = 0;
    for (size_t i = 0; i < definitions->count; i++) {
        const char *definition = definitions->items[i];
        if (strcspn(definition, "(=") != length || strncmp(definition, name, length) != 0)
            definitions->items[kept++] = definition;
    }
    definitions->count = kept;
}

static gpurtc_status set_macro(const struct flag *flag, bool defines, gpurtc_error **error)
{
    const char *macro = flag->value;
    size_t length = strspn(macro, ALPHANUMERIC);
    char after = macro[length];
    const char *backslash = strrchr(macro, '\\');
    if (length == 0 || (macro[0] >= '0' && macro[0] <= '9') ||
        (after && !(defines && (after == '=' || after == '('))))
        return refuse(flag, "does not start with a macro's name", error);
    if (strpbrk(macro, "\r\n") || (backslash && !backslash[1]))
        return refuse(flag, "does not end on its line", error);

    forget_definition(&flag->options->definitions, macro, length);
    const char *option = arena_format(flag->arena, "-%c%s%s", defines ? 'D' : 'U', macro,
                                      defines && !strchr(macro, '=') ? "=1" : "");
    if (defines && *option)
        strings_add(flag->arena, &flag->options->definitions, option + 2);
    for (gpurtc_backend backend = GPURTC_BACKEND_CUDA; (int)backend < BACKEND_COUNT; backend++)
        give(flag, backend, option);
    return GPURTC_OK;
}

static void add_once(const struct flag *flag, struct strings *list, const char *text)
{
    if (!strings_contain(list, text))
        strings_add(flag->arena, list, arena_text(flag->arena, text));
}

static gpurtc_status add_path(const struct flag *flag, struct strings *paths, gpurtc_error **error)
{
    if (!*flag->value)
        return refuse(flag, "needs a value", error);
    add_once(flag, paths, flag->value);
    return GPURTC_OK;
}

static gpurtc_status add_targets(const struct flag *flag, const char *text, gpurtc_error **error)
{
    struct target_list list;
    gpurtc_status status = target_parse_list(text, &list, error);
    if (status) {
        error_context(error, "the option '%s'", flag->text);
        return status;
    }
    for (size_t i = 0; i < list.count; i++)
        add_once(flag, &flag->options->targets, list.items[i].name);
    if (list.all || list.all_major)
        add_once(flag, &flag->options->targets, list.all ? "all" : "all-major");
    return GPURTC_OK;
}

/* "arch=compute_80,code=[sm_86,compute_80]". Each code is compiled from source, so the arch that
 * nvcc would go through does not matter. */
static gpurtc_status add_gencode(const struct flag *flag, gpurtc_error **error)
{
    const char *code = strstr(flag->value, "code=");
    if (!code)
        return refuse(flag, "has no code=, as in arch=compute_80,code=sm_80", error);
    code += strlen("code=");
    const char *arch = strstr(code, "arch=");
    char *list = arena_copy(flag->arena, code, arch ? (size_t)(arch - code) : strlen(code));
    if (!list)
        return FAIL_MEMORY(error);
    for (char *bracket; (bracket = strpbrk(list, "[]\\"));)
        *bracket = ' ';
    for (char *lto; (lto = strstr(list, "lto_"));)
        memset(lto, ' ', strlen("lto_"));
    return add_targets(flag, list, error);
}

static bool starts_with_any(const char *option, const char *prefixes)
{
    for (struct view prefix; words_next(&prefixes, &prefix);)
        if (strncmp(option, prefix.data, prefix.size) == 0)
            return true;
    return false;
}

static gpurtc_status add_ptxas(const struct flag *flag, gpurtc_error **error)
{
    static const char separators[] = ", \"";
    for (const char *next = flag->value; *(next += strspn(next, separators));) {
        int length = (int)strcspn(next, separators);
        const char *option = arena_format(flag->arena, "%.*s", length, next);
        next += length;
        if (!is_plain(option) || !starts_with_any(option, safe_ptxas_options))
            return refuse(flag, "is not one of the ptxas options that may be passed on", error);
        if (!give(flag, GPURTC_BACKEND_CUDA,
                  arena_format(flag->arena, "--ptxas-options=%s", option)))
            note_other_backend(flag);
    }
    return GPURTC_OK;
}

static gpurtc_status add_llvm(const struct flag *flag, gpurtc_error **error)
{
    if (!is_plain(flag->value) || !starts_with_any(flag->value, safe_llvm_options))
        return refuse(flag, "is not one of the LLVM options that may be passed on", error);
    if (give(flag, GPURTC_BACKEND_HIP, "-mllvm"))
        give(flag, GPURTC_BACKEND_HIP, arena_text(flag->arena, flag->value));
    else
        note_other_backend(flag);
    return GPURTC_OK;
}

static gpurtc_status apply(const struct flag *flag, gpurtc_error **error)
{
    struct options *options = flag->options;
    enum flag_action action = flag->rule->action;
    if (flag->rule->reason && action != ACTION_REFUSE)
        note(flag, flag->rule->reason);
    switch (action) {
    case ACTION_SPELL:
    case ACTION_MATH:
        return spell(flag, error);
    case ACTION_FAST_MATH:
    case ACTION_NO_FAST_MATH:
        options->math = action == ACTION_FAST_MATH ? GPURTC_MATH_FAST : GPURTC_MATH_UNSET;
        break;
    case ACTION_DEFINE:
    case ACTION_UNDEFINE:
        return set_macro(flag, action == ACTION_DEFINE, error);
    case ACTION_FOLDER:
        return add_path(flag, &options->include_folders, error);
    case ACTION_FORCE_INCLUDE:
        return add_path(flag, &options->forced_includes, error);
    case ACTION_TARGETS:
        return add_targets(flag, flag->value, error);
    case ACTION_GENCODE:
        return add_gencode(flag, error);
    case ACTION_RDC:
    case ACTION_NO_RDC:
        options->mode = action == ACTION_RDC ? GPURTC_MODE_RDC : GPURTC_MODE_UNSET;
        break;
    case ACTION_PTXAS:
        return add_ptxas(flag, error);
    case ACTION_LLVM:
        return add_llvm(flag, error);
    case ACTION_NOTHING:
        break;
    case ACTION_REFUSE:
        return refuse(flag, flag->rule->reason, error);
    }
    return GPURTC_OK;
}

gpurtc_status options_translate(struct arena *arena, gpurtc_backend backend,
                                const char *const *flags, size_t count, struct options *options,
                                gpurtc_error **error)
{
    if (count > FLAG_LIMIT)
        return FAIL(error, GPURTC_ERROR_LIMIT, "%zu compiler options are more than the limit of %d",
                    count, FLAG_LIMIT);
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; i < count && !status && !arena->failed;) {
        if (!flags || !flags[i])
            return FAIL(error, GPURTC_ERROR_ARGUMENT, "compiler option %zu is NULL", i);
        struct flag flag = {arena, backend, options, .word_count = 1};
        /* Build systems leave empty words where a condition was false. */
        if (*flags[i])
            status = find_rule(&flag, flags[i], i + 1 < count ? flags[i + 1] : NULL, error);
        if (*flags[i] && !status)
            status = apply(&flag, error);
        i += flag.word_count;
    }
    return !status && arena->failed ? FAIL_MEMORY(error) : status;
}
