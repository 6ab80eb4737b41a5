#ifndef TRACKING_CHECK_H
#define TRACKING_CHECK_H

#include <gpurtc/tracking.h>

#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

gpurtc_status tracking_check_block_size(uint32_t threads, gpurtc_error **error);

/* All but the arrays' contents, which the kernels check. */
gpurtc_status tracking_check_hits(const gpurtc_hits *hits, gpurtc_error **error);

gpurtc_status tracking_refuse_null(const char *function, gpurtc_error **error);
gpurtc_status tracking_out_of_memory(gpurtc_error **error);

#endif
