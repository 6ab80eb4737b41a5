/* Questions about a detector's layers that decide how it is searched. */
#ifndef TRACKING_GEOMETRY_H
#define TRACKING_GEOMETRY_H

#include <gpurtc/tracking.h>

/* A copy of this release's size, in which the members that the caller's lacks are 0. `size` stays
 * the caller's. */
gpurtc_detector geometry_copy(const gpurtc_detector *detector);

/* True if the caller was built when tracks had at most 24 hits, and may have arrays of that length.
 */
bool geometry_has_first_limits(const gpurtc_detector *detector);

/* The rest take such a copy. */

bool geometry_has_field(const gpurtc_detector *detector);
bool geometry_has_shape(const gpurtc_detector *detector, gpurtc_layer_shape shape);

/* True if its tracks are straight lines through discs and planes. */
bool geometry_is_for_lines(const gpurtc_detector *detector);

/* Sets a flag for each layer, and returns how many are rows. */
size_t geometry_find_rows(const gpurtc_detector *detector, bool *is_row);

/* The most layers that one straight line from `z0` on the axis crosses. */
uint32_t geometry_most_crossed(const gpurtc_detector *detector, float z0);

#endif
