#include "bundle/gather.h"

#include "base/file.h"
#include "bundle/list.h"

#include <stdlib.h>
#include <sys/stat.h>

enum {
    CHAIN_LENGTH_LIMIT = 12
};

/* A file that is being rewritten. */
struct visit {
    struct gathering *gathering;
    struct visit *outer;
    struct gathered_file *file;
    struct bytes out;
    size_t depth;
    size_t line;
    int open_branches; /* not counting the guard */
    int dead_branches; /* open since an `#if 0` */
    bool is_certain;   /* no #if lies on the way to this file */
};

static gpurtc_status visit_file(struct visit *visit, gpurtc_error **error);

void gather_start(struct gathering *gathering, const struct bundle_recipe *recipe)
{
    *gathering = (struct gathering){0};
    search_start(&gathering->search, &gathering->arena, recipe);
    for (size_t i = 0; i < recipe->definitions.count; i++)
        macros_define_option(&gathering->macros, &gathering->arena, recipe->definitions.items[i]);
}

void gather_free(struct gathering *gathering)
{
    dictionary_free(&gathering->macros);
    dictionary_free(&gathering->by_identity);
    dictionary_free(&gathering->by_name);
    arena_free(&gathering->arena);
}

const char *gather_label(const struct gathered_file *file)
{
    return file->place.path ? file->place.path : file->name;
}

const char *gather_chain(struct arena *arena, const struct gathered_file *file, size_t line)
{
    const char *chain = arena_format(arena, "%s:%zu", gather_label(file), line);
    for (size_t length = 1; file->includer; file = file->includer, length++) {
        if (length < CHAIN_LENGTH_LIMIT || !file->includer->includer)
            chain = arena_format(arena, "%s, included from %s:%zu", chain,
                                 gather_label(file->includer), file->includer_line);
        else if (length == CHAIN_LENGTH_LIMIT)
            chain = arena_format(arena, "%s, ...", chain);
    }
    return chain;
}

size_t gather_line(const struct gathered_file *file, size_t offset)
{
    static const char restart[] = "\n#line 1\n";
    const char *start = memmem(file->text, offset, restart, strlen(restart));
    return 1 + count_newlines(start ? start + strlen(restart) : file->text, file->text + offset);
}

static gpurtc_status blame(const struct visit *visit, gpurtc_status status, gpurtc_error **error)
{
    error_context(error, "%s", gather_chain(&visit->gathering->arena, visit->file, visit->line));
    return status;
}

/* ---- Files ---- */

static struct gathered_file *add_file(struct gathering *gathering, const struct place *place)
{
    struct arena *arena = &gathering->arena;
    const char *name = place->name;
    for (unsigned n = 2;
         !arena->failed && dictionary_find(&gathering->by_name, view_of_text(name));)
        name = arena_format(arena, "%u/%s", n++, place->name);
    struct gathered_file *file =
        dictionary_enter(&gathering->by_name, arena, view_of_text(name), sizeof *file);
    if (!file || arena->failed)
        return NULL;
    *file = (struct gathered_file){.place = *place, .name = name, .index = gathering->file_count};
    LIST_ADD(arena, gathering->files, gathering->file_count, file);
    return arena->failed ? NULL : file;
}

/* Two paths may lead to one file, which `#pragma once` must see as one. */
static struct gathered_file **identify(struct gathering *gathering, const struct place *place)
{
    struct stat facts = {0};
    uint64_t identity[3] = {0, 0, (uintptr_t)place->text};
    if (place->path && stat(place->path, &facts) == 0) {
        identity[0] = facts.st_dev;
        identity[1] = facts.st_ino;
    }
    return dictionary_enter(&gathering->by_identity, &gathering->arena,
                            (struct view){identity, sizeof identity}, sizeof(void *));
}

static gpurtc_status read_clean(const struct gathered_file *file, struct bytes *clean,
                                gpurtc_error **error)
{
    struct bytes raw = {0};
    gpurtc_status status = GPURTC_OK;
    if (file->place.path)
        status = file_load(file->place.path, GATHER_FILE_SIZE_LIMIT, &raw, error);
    struct view text = file->place.path ? bytes_view(&raw) : view_of_text(file->place.text);
    if (!status && text.size && memchr(text.data, '\0', text.size)) {
        status = FAIL(error, GPURTC_ERROR_FORMAT, "%s has NUL bytes, so it is UTF-16 or no text",
                      gather_label(file));
        error_remedy(error, "save sources as UTF-8");
    }
    if (!status && !lexer_clean(text, clean))
        status = FAIL(error, GPURTC_ERROR_COMPILE, "%s:%zu: this comment is never closed",
                      gather_label(file), count_newlines(clean->data, clean->data + clean->size));
    bytes_free(&raw);
    return !status && clean->failed ? FAIL_MEMORY(error) : status;
}

/* Whether the text is `#ifndef X`, `#define X`, and so on to the matching #endif. */
static bool has_guard(struct lexer lexer)
{
    struct lexer rest;
    struct token test = lexer_next(&lexer), definition = lexer_next(&lexer);
    if (token_branching(test) != BRANCH_OPEN || definition.kind != TOKEN_DIRECTIVE ||
        !token_is(directive_open(definition, &rest), "define"))
        return false;
    struct token name = lexer_next(&rest);
    bool is_negative = token_is(directive_open(test, &rest), "ifndef");
    size_t names = 0;
    for (struct token token; (token = lexer_next(&rest)).kind;) {
        is_negative |= token_is(token, "!");
        if (token.size == name.size && memcmp(token.start, name.start, name.size) == 0)
            names++;
        else if (!token_among(token, "! defined ( )"))
            return false;
    }
    int depth = 1;
    for (struct token token; depth && (token = lexer_next(&lexer)).kind;) {
        enum branching branching = token_branching(token);
        if (branching == BRANCH_OTHER && depth == 1)
            return false;
        depth += (branching == BRANCH_OPEN) - (branching == BRANCH_CLOSE);
    }
    return is_negative && names == 1 && !depth && !lexer_next(&lexer).kind;
}

/* Whether nothing stops the includes from here round to `file` from repeating. */
static bool is_endless(const struct visit *visit, const struct gathered_file *file)
{
    for (; visit && !visit->file->is_once && !visit->open_branches; visit = visit->outer)
        if (visit->file == file)
            return true;
    return false;
}

static gpurtc_status enter(struct visit *outer, const struct place *place,
                           struct gathered_file **entered, gpurtc_error **error)
{
    struct gathering *gathering = outer->gathering;
    struct gathered_file **known = identify(gathering, place);
    if (!known)
        return FAIL_MEMORY(error);
    bool is_new = !*known;
    if (is_new ? outer->depth >= INCLUDE_DEPTH_LIMIT : is_endless(outer, *known)) {
        error_set(error, GPURTC_ERROR_LIMIT, "including %s nests past the limit of %d levels",
                  place->name, INCLUDE_DEPTH_LIMIT);
        if (!is_new)
            error_remedy(error, "it includes itself: give it an include guard");
        return blame(outer, GPURTC_ERROR_LIMIT, error);
    }
    if (is_new && !(*known = add_file(gathering, place)))
        return FAIL_MEMORY(error);
    struct gathered_file *file = *entered = *known;
    indices_add(&gathering->arena, &outer->file->includes, file->index);
    if (!outer->open_branches)
        indices_add(&gathering->arena, &outer->file->certain_includes, file->index);
    if (!is_new)
        return GPURTC_OK;
    file->includer = outer->file;
    file->includer_line = outer->line;
    struct visit visit = {gathering, outer, file, .depth = outer->depth + 1,
                          .is_certain = outer->is_certain && !outer->open_branches};
    return visit_file(&visit, error);
}

/* ---- Directives ---- */

static bool parse_include(struct arena *arena, const char *start, const char *end,
                          struct include *include)
{
    start += strspn(start, " \t");
    if (start >= end || (*start != '"' && *start != '<'))
        return false;
    include->is_quoted = *start == '"';
    const char *close = memchr(start + 1, include->is_quoted ? '"' : '>', end - start - 1);
    include->name = close ? arena_format(arena, "%.*s", (int)(close - start - 1), start + 1) : "";
    return *include->name;
}

/* `*file` is NULL if the header is missing, which is for the compiler to report if it gets there.
 */
static gpurtc_status follow(struct visit *visit, const struct include *include,
                            struct gathered_file **file, gpurtc_error **error)
{
    struct gathering *gathering = visit->gathering;
    struct place place;
    *file = NULL;
    switch (search_header(&gathering->search, &visit->file->place, include, &place)) {
    case SEARCH_HOST_ONLY:
        LIST_ADD(&gathering->arena, gathering->host_includes, gathering->host_include_count,
                 (struct host_include){include->name, visit->file, visit->line});
        return enter(visit, &place, file, error);
    case SEARCH_FOUND:
        return enter(visit, &place, file, error);
    case SEARCH_MISSING:
        break;
    }
    if (!visit->is_certain || visit->open_branches || visit->file->place.origin == ORIGIN_VENDOR)
        return GPURTC_OK;
    error_set(error, GPURTC_ERROR_NOT_FOUND, "cannot find the header %s", include->name);
    error_remedy(error, "give its folder with -I; for a toolkit's header, CUDA_HOME or ROCM_PATH "
                        "will do");
    return blame(visit, GPURTC_ERROR_NOT_FOUND, error);
}

static gpurtc_status write_include(struct visit *visit, const struct include *include,
                                   gpurtc_error **error)
{
    struct gathered_file *file;
    gpurtc_status status = follow(visit, include, &file, error);
    if (file)
        bytes_format(&visit->out, "#include <%s>", file->name);
    else
        bytes_format(&visit->out, "#error " GATHER_MISSING " %s",
                     search_tidy_name(&visit->gathering->arena, include->name));
    return status;
}

/* The compiler will ask for the header by the name that the macro gives. */
static gpurtc_status offer_as_spelled(struct visit *visit, const struct include *include,
                                      gpurtc_error **error)
{
    struct arena *arena = &visit->gathering->arena;
    struct gathered_file *file, *alias;
    gpurtc_status status = follow(visit, include, &file, error);
    if (status || !file || strcmp(file->name, include->name) == 0)
        return status;
    struct place place = {search_tidy_name(arena, include->name), NULL,
                          arena_format(arena, "#include <%s>\n", file->name), ORIGIN_BUILTIN};
    alias = dictionary_find(&visit->gathering->by_name, view_of_text(include->name));
    if (!alias && strcmp(place.name, include->name) == 0) {
        if (!(alias = add_file(visit->gathering, &place)))
            return FAIL_MEMORY(error);
        alias->text = (char *)place.text;
        alias->size = strlen(place.text);
    }
    if (alias && alias->place.text && strcmp(alias->place.text, place.text) == 0) {
        indices_add(arena, &visit->file->includes, alias->index);
        return GPURTC_OK;
    }
    error_set(error, GPURTC_ERROR_UNSUPPORTED,
              "the macro may name several headers, and %s is not a plain name of only one",
              include->name);
    error_remedy(error, "write an #include for each header under #if");
    return blame(visit, GPURTC_ERROR_UNSUPPORTED, error);
}

static gpurtc_status rewrite_computed(struct visit *visit, struct lexer rest, gpurtc_error **error)
{
    struct arena *arena = &visit->gathering->arena;
    const char *words = arena_format(arena, "%.*s", (int)(rest.end - rest.next), rest.next);
    struct strings expansions = macros_expand(&visit->gathering->macros, arena, words);
    struct include include = {0};
    if (expansions.count <= 1) {
        const char *only = expansions.count ? expansions.items[0] : "";
        if (!parse_include(arena, only, strchr(only, '\0'), &include))
            include.name = arena_format(arena, "that is named by%s", words);
        return write_include(visit, &include, error);
    }
    gpurtc_status status = GPURTC_OK;
    visit->open_branches++;
    for (size_t i = 0; i < expansions.count && !status; i++)
        if (parse_include(arena, expansions.items[i], strchr(expansions.items[i], '\0'), &include))
            status = offer_as_spelled(visit, &include, error);
    visit->open_branches--;
    bytes_format(&visit->out, "#include%s", words);
    return status;
}

/* Copies a directive with each __has_include answered. */
static void answer_queries(struct visit *visit, struct token directive, struct lexer rest)
{
    struct gathering *gathering = visit->gathering;
    const char *copied = directive.start;
    for (struct token token; (token = lexer_next(&rest)).kind;) {
        struct lexer ahead = rest;
        if (!token_among(token, "__has_include __has_include_next") ||
            !token_is(lexer_next(&ahead), "("))
            continue;
        const char *close = memchr(ahead.next, ')', ahead.end - ahead.next);
        const char *words =
            close ? arena_copy(&gathering->arena, ahead.next, close - ahead.next) : 0;
        if (!words)
            continue;
        words += strspn(words, " \t");
        if (*words != '"' && *words != '<') {
            struct strings expansions = macros_expand(&gathering->macros, &gathering->arena, words);
            words = expansions.count == 1 ? expansions.items[0] : "";
        }
        struct include include = {.is_next = token_is(token, "__has_include_next")};
        struct place place;
        if (!parse_include(&gathering->arena, words, strchr(words, '\0'), &include))
            continue;
        bool is_there = search_header(&gathering->search, &visit->file->place, &include, &place) ==
                        SEARCH_FOUND;
        bytes_format(&visit->out, "%.*s%d", (int)(token.start - copied), copied, is_there);
        copied = rest.next = close + 1;
    }
    bytes_append(&visit->out, copied, token_end(directive) - copied);
}

static gpurtc_status rewrite_directive(struct visit *visit, struct token directive,
                                       gpurtc_error **error)
{
    struct gathering *gathering = visit->gathering;
    struct lexer rest;
    struct token word = directive_open(directive, &rest);
    if (token_among(word, "include include_next")) {
        struct include include = {.is_next = token_is(word, "include_next")};
        if (!parse_include(&gathering->arena, rest.next, rest.end, &include))
            return rewrite_computed(visit, rest, error);
        return write_include(visit, &include, error);
    }
    struct lexer ahead = rest;
    struct token first = lexer_next(&ahead);
    if (token_is(word, "pragma") && token_is(first, "once")) {
        visit->file->is_once |= !visit->open_branches;
        if (!visit->outer)
            return GPURTC_OK;
    }
    if (token_is(word, "define"))
        macros_define(
            &gathering->macros, &gathering->arena, rest,
            (struct definition){.is_users = visit->file->place.origin == ORIGIN_USER,
                                .can_change = !visit->is_certain || visit->open_branches});
    if (token_is(word, "if") && token_is(first, "0") && !lexer_next(&ahead).kind)
        visit->dead_branches = 1;
    answer_queries(visit, directive, rest);
    return GPURTC_OK;
}

/* Follows the nesting of #if. True for a token in the branch of an `#if 0`. */
static bool is_dead(struct visit *visit, struct token token)
{
    enum branching branching = token_branching(token);
    int step = (branching == BRANCH_OPEN) - (branching == BRANCH_CLOSE);
    visit->open_branches += step;
    if (visit->dead_branches == 1 && branching == BRANCH_OTHER)
        visit->dead_branches = 0;
    else if (visit->dead_branches)
        visit->dead_branches += step;
    return visit->dead_branches;
}

static gpurtc_status rewrite(struct visit *visit, struct lexer lexer, gpurtc_error **error)
{
    const char *copied = lexer.next;
    gpurtc_status status = GPURTC_OK;
    for (struct token token; !status && (token = lexer_next(&lexer)).kind;) {
        if (token.kind != TOKEN_DIRECTIVE)
            continue;
        size_t newlines = count_newlines(copied, token.start);
        if (!visit->dead_branches)
            bytes_append(&visit->out, copied, token.start - copied);
        for (size_t i = 0; visit->dead_branches && i < newlines; i++)
            bytes_append_text(&visit->out, "\n");
        visit->line += newlines;
        if (!is_dead(visit, token))
            status = rewrite_directive(visit, token, error);
        visit->line += count_newlines(token.start, token_end(token));
        copied = token_end(token);
    }
    bytes_append(&visit->out, copied, lexer.end - copied);
    return status;
}

/* The includes take the place of empty lines where they can: NVRTC precompiles no header that
 * follows a #line. */
static gpurtc_status write_forced_includes(struct visit *visit, struct lexer *lexer,
                                           gpurtc_error **error)
{
    const struct strings *names = &visit->gathering->search.recipe->forced_includes;
    gpurtc_status status = GPURTC_OK;
    for (size_t i = 0; i < names->count && !status; i++) {
        struct arena *arena = &visit->gathering->arena;
        struct include include = {names->items[i], true, false};
        char *path = realpath(include.name, NULL);
        if (path)
            include.name = arena_text(arena, path);
        free(path);
        status = write_include(visit, &include, error);
        bytes_append_text(&visit->out, "\n");
    }
    if (strspn(lexer->next, "\n") < names->count) {
        bytes_append_text(&visit->out, "#line 1\n");
    } else {
        lexer->next += names->count;
        visit->line += names->count;
    }
    return status;
}

static gpurtc_status keep_text(struct visit *visit, gpurtc_error **error)
{
    struct gathering *gathering = visit->gathering;
    visit->file->text = arena_copy(&gathering->arena, visit->out.data, visit->out.size);
    visit->file->size = visit->out.size;
    gathering->size += visit->out.size;
    if (visit->out.failed || gathering->arena.failed)
        return FAIL_MEMORY(error);
    if (gathering->size > GATHER_SIZE_LIMIT || gathering->file_count > GATHER_FILE_LIMIT)
        return FAIL(error, GPURTC_ERROR_LIMIT,
                    "with %s the sources pass the limit of %d files or %d MiB",
                    gather_label(visit->file), GATHER_FILE_LIMIT, GATHER_SIZE_LIMIT >> 20);
    return GPURTC_OK;
}

static gpurtc_status visit_file(struct visit *visit, gpurtc_error **error)
{
    struct gathered_file *file = visit->file;
    struct bytes clean = {0};
    gpurtc_status status = read_clean(file, &clean, error);
    struct lexer lexer = lexer_of_lines(bytes_text(&clean), bytes_text(&clean) + clean.size);
    visit->line = 1;
    if (!status && !visit->outer)
        status = write_forced_includes(visit, &lexer, error);
    if (!status) {
        file->is_once = file->has_guard = has_guard(lexer);
        visit->open_branches = -file->has_guard;
        status = rewrite(visit, lexer, error);
    }
    if (!status)
        status = keep_text(visit, error);
    bytes_free(&clean);
    bytes_free(&visit->out);
    return status;
}

static void mark_certain(struct gathering *gathering, struct gathered_file *file)
{
    if (file->is_certain)
        return;
    file->is_certain = true;
    for (size_t i = 0; i < file->certain_includes.count; i++)
        mark_certain(gathering, gathering->files[file->certain_includes.items[i]]);
}

gpurtc_status gather_source(struct gathering *gathering, const char *path, const char *text,
                            gpurtc_error **error)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *name = search_tidy_name(&gathering->arena, slash ? slash : path ? path : "");
    struct place place = {name, text ? NULL : path, text, ORIGIN_USER};
    struct gathered_file **known = identify(gathering, &place);
    struct gathered_file *file = known ? add_file(gathering, &place) : NULL;
    if (!file)
        return FAIL_MEMORY(error);
    if (!*known)
        *known = file;
    indices_add(&gathering->arena, &gathering->sources, file->index);
    struct visit visit = {gathering, NULL, file, .is_certain = true};
    gpurtc_status status = visit_file(&visit, error);
    if (!status)
        mark_certain(gathering, file);
    return status;
}

struct indices gather_closure(struct gathering *gathering, uint32_t file)
{
    struct indices closure = {0};
    bool *is_listed = arena_array(&gathering->arena, gathering->file_count, sizeof *is_listed);
    if (!is_listed)
        return closure;
    is_listed[file] = true;
    LIST_ADD(&gathering->arena, closure.items, closure.count, file);
    for (size_t i = 0; i < closure.count; i++) {
        const struct indices *includes = &gathering->files[closure.items[i]]->includes;
        for (size_t n = 0; n < includes->count; n++) {
            if (!is_listed[includes->items[n]])
                LIST_ADD(&gathering->arena, closure.items, closure.count, includes->items[n]);
            is_listed[includes->items[n]] = true;
        }
    }
    return closure;
}
