/* The little of SVG that the displays and the plots share. */
#ifndef TRACK_SVG_H
#define TRACK_SVG_H

#include <stdio.h>

#define SVG_BACKGROUND "#0b1020"
#define SVG_INK "#e6ebf5"
#define SVG_MUTED "#8d99b5"
#define SVG_GRID "#2a3552"

void svg_begin(FILE *file, int width, int height);
void svg_end(FILE *file);
/* `attributes` is markup of ours; the formatted text may be anyone's. */
void svg_text(FILE *file, double x, double y, const char *attributes, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

#endif
