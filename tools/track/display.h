/* The event display: tracks seen along the beam and from the side, as SVG. */
#ifndef TRACK_DISPLAY_H
#define TRACK_DISPLAY_H

#include "event.h"

#include <stdio.h>

/* The file stays small whatever the event: a dense one is thinned, slowest tracks first. */
void draw_event(FILE *file, const gpurtc_detector *detector, const struct event *event,
                const gpurtc_tracks *tracks);

#endif
