#include "svg.h"

#include <stdarg.h>
#include <string.h>

void svg_begin(FILE *file, int width, int height)
{
    fprintf(file,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"Helvetica,Arial,sans-serif\" font-size=\"13\" "
            "fill=\"" SVG_MUTED "\">\n"
            "<rect width=\"%d\" height=\"%d\" rx=\"12\" fill=\"" SVG_BACKGROUND "\"/>\n",
            width, height, width, height, width, height);
}

void svg_end(FILE *file)
{
    fputs("</svg>\n", file);
}

void svg_text(FILE *file, double x, double y, const char *attributes, const char *format, ...)
{
    char text[512];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
    fprintf(file, "<text x=\"%.0f\" y=\"%.0f\" %s>", x, y, attributes);
    for (const char *next = text; *next; next++) {
        if (strchr("<>&", *next))
            fprintf(file, "&#%d;", *next);
        else
            fputc((unsigned char)*next < ' ' ? ' ' : *next, file);
    }
    fputs("</text>\n", file);
}
