/* Why a request missed: how it differs from the entry that is most like it. */
#ifndef GPURTC_BUILD_EXPLAIN_H
#define GPURTC_BUILD_EXPLAIN_H

#include "build/difference.h"
#include "compiler/compiler.h"
#include "store/store.h"

struct explanation {
    struct arena arena;
    bool has_nearest; /* false if no entry is of the same bundle or kernels */
    bool is_partial;  /* time ran out before every entry was looked at */
    struct key key;   /* these two are the nearest entry's */
    struct binary binary;
    struct bytes storage;
    struct differences differences;
};

/* Searches the local tiers and the bundle's own binaries for up to `milliseconds` (0: no limit).
 * With no `toolchain`, compilers are not compared. */
void explain_request(const struct bundle *bundle, const struct request *request,
                     const struct toolchain *toolchain, double milliseconds,
                     struct explanation *explanation);
/* Appends it as one line, without a newline. */
void explanation_describe(const struct explanation *explanation, struct bytes *text);
void explanation_free(struct explanation *explanation);

/* All three in one, with a search short enough for a running job. */
void explain_miss(const struct bundle *bundle, const struct request *request,
                  const struct toolchain *toolchain_or_null, struct bytes *text);

#endif
