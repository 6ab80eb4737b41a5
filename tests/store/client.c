#include "client.h"

#include <stdio.h>
#include <string.h>

struct expectation {
    char constant[16];
    enum verdict verdict;
};

static void judge(void *user, const gpurtc_cache_result *result)
{
    struct expectation *expectation = user;
    const gpurtc_entry *entry = result->entry;
    if (result->outcome == GPURTC_OUTCOME_FAILED)
        return;
    if (!memmem(entry->code, entry->code_size, expectation->constant,
                strlen(expectation->constant)))
        expectation->verdict = HAS_WRONG_CODE;
    else
        expectation->verdict = result->outcome == GPURTC_OUTCOME_CACHED ? WAS_CACHED : WAS_COMPILED;
}

enum verdict request_variant(unsigned number)
{
    struct expectation expectation = {.verdict = HAS_FAILED};
    char text[128];
    snprintf(expectation.constant, sizeof expectation.constant, "%u", 731000000 + number);
    snprintf(text, sizeof text, "extern \"C\" __global__ void put(int *x) { *x = %s; }\n",
             expectation.constant);
    gpurtc_source_desc source = {sizeof source, .path = "put.cu", .text = text};
    gpurtc_bundle *bundle = NULL;
    gpurtc_error *error = NULL;
    gpurtc_status status = gpurtc_bundle_create(&source, &bundle, &error);
    /* PTX, in which the constant can be read. */
    gpurtc_warm_desc warm = {sizeof warm, .bundle = bundle, .targets = "compute_80",
                             .on_result = judge, .user = &expectation};
    if (!status)
        status = gpurtc_cache_warm(&warm, &error);
    if (status) {
        fprintf(stderr, "variant %u: %s\n", number, gpurtc_error_message(error));
        expectation.verdict = status == GPURTC_ERROR_NO_COMPILER ? HAS_NO_COMPILER : HAS_FAILED;
    }
    gpurtc_error_destroy(error);
    gpurtc_bundle_destroy(bundle);
    return expectation.verdict;
}
