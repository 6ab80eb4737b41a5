#ifndef TRACKING_CHECK_H
#define TRACKING_CHECK_H

#include <gpurtc/tracking.h>

/* All but the arrays' contents, which the kernels check. */
gpurtc_status tracking_check_hits(const gpurtc_hits *hits, gpurtc_error **error);

gpurtc_status tracking_refuse_null(const char *function, gpurtc_error **error);
gpurtc_status tracking_out_of_memory(gpurtc_error **error);

#endif
