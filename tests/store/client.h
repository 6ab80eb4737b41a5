/* A job's view of the cache: the public API and the real NVRTC. */
#ifndef GPURTC_TESTS_STORE_CLIENT_H
#define GPURTC_TESTS_STORE_CLIENT_H

#include <gpurtc/cache.h>

enum verdict {
    WAS_CACHED,
    WAS_COMPILED,
    HAS_FAILED,
    HAS_WRONG_CODE,
    HAS_NO_COMPILER,
    VERDICT_COUNT
};

/* Asks for variant `number` of a kernel, and checks that the code has that variant's constant. */
enum verdict request_variant(unsigned number);

#endif
