#include "build/explain.h"

#include "base/clock.h"

#include <string.h>

enum {
    SEARCH_MILLISECONDS = 1000,
    DIFFERENCES_SHOWN = 8,
    SHORT_KEY_LENGTH = 12,
    OTHER_BACKEND_DISTANCE = 100
};

struct search {
    const struct request *request;
    const struct toolchain *toolchain;
    double deadline; /* 0 for none */
    bool ran_out;
    struct stored best;
    size_t best_distance; /* SIZE_MAX until there is a best */
    uint64_t best_created;
};

static bool share_a_name(const struct strings *a, const struct strings *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (strings_contain(b, a->items[i]))
            return true;
    return false;
}

static bool is_same_unit(const struct request *wanted, const struct request *found)
{
    if (digest_equal(&wanted->choice.source, &found->choice.source) ||
        share_a_name(&wanted->kernels, &found->kernels) ||
        share_a_name(&wanted->instances, &found->instances))
        return true;
    /* A bundle made at run time lists no kernels, and is one unit. */
    return !strcmp(wanted->name, found->name) && (!wanted->kernels.count || !found->kernels.count);
}

static void compare_compilers(struct arena *arena, const struct search *search,
                              const struct key *key, const struct binary *binary,
                              struct differences *differences)
{
    const struct toolchain *toolchain = search->toolchain;
    if (!toolchain || toolchain->backend != binary->request.target.backend ||
        digest_equal(&toolchain->digest, &key->toolchain))
        return;
    struct difference difference = {"compiler", "", toolchain->name, binary->compiler};
    if (strcmp(difference.wanted, difference.found) == 0) {
        char build[DIGEST_TEXT_SIZE];
        difference.wanted = arena_format(arena, "%s (build %.8s)", toolchain->name,
                                         digest_text(&toolchain->digest, build));
        difference.found = arena_format(arena, "%s (build %.8s)", binary->compiler,
                                        digest_text(&key->toolchain, build));
    }
    difference_add(arena, differences, difference);
}

static size_t distance_to(struct arena *arena, const struct search *search, const struct key *key,
                          const struct binary *binary)
{
    if (!is_same_unit(search->request, &binary->request))
        return SIZE_MAX;
    struct differences differences = {0};
    compare_compilers(arena, search, key, binary, &differences);
    difference_find(arena, search->request, &binary->request, &differences);
    bool is_same_backend = search->request->target.backend == binary->request.target.backend;
    return differences.count + (is_same_backend ? 0 : OTHER_BACKEND_DISTANCE);
}

/* Of entries that are equally near, the newest is the likeliest to be what the user has in mind. */
static bool consider(void *user, struct stored *stored)
{
    struct search *search = user;
    struct arena arena = {0};
    struct binary binary = {0};
    size_t distance = binary_decode(stored->value, &arena, &binary, NULL) == GPURTC_OK
                          ? distance_to(&arena, search, &stored->key, &binary)
                          : SIZE_MAX;
    bool is_better = distance < search->best_distance ||
                     (distance == search->best_distance && binary.created > search->best_created);
    if (distance != SIZE_MAX && is_better) {
        bytes_free(&search->best.storage);
        search->best = *stored;
        search->best_distance = distance;
        search->best_created = binary.created;
    } else {
        bytes_free(&stored->storage);
    }
    arena_free(&arena);
    search->ran_out = search->deadline > 0 && clock_milliseconds() > search->deadline;
    return !search->ran_out;
}

void explain_request(const struct bundle *bundle, const struct request *request,
                     const struct toolchain *toolchain, double milliseconds,
                     struct explanation *explanation)
{
    struct search search = {
        .request = request,
        .toolchain = toolchain,
        .deadline = milliseconds > 0 ? clock_milliseconds() + milliseconds : 0,
        .best_distance = SIZE_MAX,
    };
    store_visit_all(store_shared(), consider, &search);

    *explanation = (struct explanation){
        .is_partial = search.ran_out, .key = search.best.key, .storage = search.best.storage};
    struct arena *arena = &explanation->arena;
    struct binary *binary = &explanation->binary;
    explanation->has_nearest = search.best_distance != SIZE_MAX &&
                               binary_decode(search.best.value, arena, binary, NULL) == GPURTC_OK;
    if (explanation->has_nearest) {
        compare_compilers(arena, &search, &search.best.key, binary, &explanation->differences);
        difference_find(arena, request, &binary->request, &explanation->differences);
        difference_name_files(arena, bundle, request, binary, &explanation->differences);
    }
}

void explanation_describe(const struct explanation *explanation, struct bytes *text)
{
    const struct differences *differences = &explanation->differences;
    char key[KEY_TEXT_SIZE];
    if (explanation->has_nearest)
        bytes_format(text, "compared with entry %.*s, ", SHORT_KEY_LENGTH,
                     key_text(&explanation->key, key));
    if (!explanation->has_nearest)
        bytes_append_text(text, "the cache has no entry for these kernels");
    else if (differences->count == 0)
        bytes_append_text(text, "nothing differs, but it cannot be used here");
    for (size_t i = 0; i < differences->count && i < DIFFERENCES_SHOWN; i++) {
        bytes_append_text(text, i ? "; " : "");
        difference_describe(&differences->items[i], text);
    }
    if (differences->count > DIFFERENCES_SHOWN)
        bytes_format(text, "; and %zu more", differences->count - DIFFERENCES_SHOWN);
    if (explanation->is_partial)
        bytes_append_text(text, " (only part of the cache was searched; gpurtc-cache explain "
                                "searches all of it)");
}

void explanation_free(struct explanation *explanation)
{
    bytes_free(&explanation->storage);
    arena_free(&explanation->arena);
}

void explain_miss(const struct bundle *bundle, const struct request *request,
                  const struct toolchain *toolchain_or_null, struct bytes *text)
{
    struct explanation explanation;
    explain_request(bundle, request, toolchain_or_null, SEARCH_MILLISECONDS, &explanation);
    explanation_describe(&explanation, text);
    explanation_free(&explanation);
}
