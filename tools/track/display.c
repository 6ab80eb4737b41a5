#include "display.h"

#include "memory.h"
#include "svg.h"

#include <inttypes.h>
#include <math.h>

enum {
    WIDTH = 1200,
    HEIGHT = 480,
    MARGIN = 24,
    MIDDLE = 245,
    END_VIEW_RADIUS = 194,
    SIDE_VIEW_LEFT = 2 * END_VIEW_RADIUS + 2 * MARGIN,
    SUBPIXELS = 4 /* coordinates are whole numbers of these, which keeps them short */
};

static const double CENTRAL_ETA = 1.2; /* the end view's tracks, which stay in a barrel */

static const struct band {
    double min_pt;
    const char *colour;
    double width, opacity;
    size_t most_tracks; /* in a view */
} bands[] = {
    {0, "#9470ff", 0.7, 0.65, 260},  {0.3, "#2f8cff", 0.6, 0.55, 260},
    {0.6, "#19d3c5", 0.6, 0.6, 200}, {1.2, "#ffd23f", 0.8, 0.75, 80},
    {3, "#ff5d73", 1.2, 0.95, 28},
};

struct point {
    long x, y;
};

struct view {
    FILE *file;
    const gpurtc_detector *detector;
    const struct event *event;
    const gpurtc_tracks *tracks;
    bool is_side;
    double scale, z_scale; /* subpixels in a mm across the beam, and along it */
};

static const struct hit *hit_of(const struct view *view, const gpurtc_track *track, size_t index)
{
    return &view->event->hits[view->tracks->track_hits[track->first_hit + index]];
}

/* From the side, a track is drawn by its distance from the beam, on the half that it starts in. */
static struct point project(const struct view *view, const gpurtc_track *track,
                            const struct hit *hit)
{
    if (!view->is_side)
        return (struct point){lround(view->scale * hit->x), lround(-view->scale * hit->y)};
    double radius = copysignf(hypotf(hit->x, hit->y), track->phi);
    return (struct point){lround(view->z_scale * hit->z), lround(-view->scale * radius)};
}

/* The circle that leaves the beam in the track's direction and passes through its last hit. */
static void draw_arc(const struct view *view, const gpurtc_track *track)
{
    const struct hit *last = hit_of(view, track, track->hit_count - 1);
    struct point end = project(view, track, last);
    double sideways = last->y * cosf(track->phi) - last->x * sinf(track->phi);
    double radius = (last->x * last->x + last->y * last->y) / (2 * fabs(sideways) + 1e-3);
    long drawn = lround(fmin(view->scale * radius, 99999));
    fprintf(view->file, "M0 0A%ld %ld 0 0 %d %ld %ld", drawn, drawn, sideways < 0, end.x, end.y);
}

static void draw_polyline(const struct view *view, const gpurtc_track *track)
{
    fprintf(view->file, "M%ld 0", lround(view->z_scale * track->z0));
    for (size_t third = 1; third <= 3; third++) {
        size_t index = (track->hit_count - 1) * (third + 1) / 4;
        struct point point = project(view, track, hit_of(view, track, index));
        fprintf(view->file, " %ld %ld", point.x, point.y);
    }
}

static void draw_last_hit(const struct view *view, const gpurtc_track *track)
{
    struct point point = project(view, track, hit_of(view, track, track->hit_count - 1));
    fprintf(view->file, "M%ld %ldh0", point.x, point.y);
}

static bool is_in_band(const struct view *view, const gpurtc_track *track, const struct band *band)
{
    double pt = fabsf(sinf(track->theta) / track->q_over_p);
    double eta = -logf(tanf(track->theta / 2));
    bool is_last = band == &bands[LENGTH(bands) - 1];
    return pt >= band->min_pt && (is_last || pt < band[1].min_pt) &&
           (view->is_side || fabs(eta) < CENTRAL_ETA);
}

/* Draws an even sample of the band's tracks as one path. */
static void draw_band(const struct view *view, const struct band *band, double width,
                      void (*draw)(const struct view *, const gpurtc_track *))
{
    const gpurtc_tracks *tracks = view->tracks;
    size_t count = 0, credit = 0;
    for (size_t i = 0; i < tracks->count; i++)
        count += is_in_band(view, &tracks->tracks[i], band);
    if (count == 0)
        return;
    fprintf(view->file, "<path stroke=\"%s\" stroke-width=\"%g\" opacity=\"%g\" d=\"", band->colour,
            width * SUBPIXELS, band->opacity);
    for (size_t i = 0; i < tracks->count; i++) {
        if (!is_in_band(view, &tracks->tracks[i], band))
            continue;
        credit += band->most_tracks;
        if (credit >= count)
            draw(view, &tracks->tracks[i]);
        credit %= count;
    }
    fputs("\"/>\n", view->file);
}

static void draw_layer(const struct view *view, const gpurtc_layer *layer)
{
    bool is_cylinder = layer->shape == GPURTC_LAYER_CYLINDER;
    double position = (is_cylinder ? view->scale : view->z_scale) * layer->position;
    double along_scale = is_cylinder ? view->z_scale : view->scale;
    double low = along_scale * layer->along_min, high = along_scale * layer->along_max;
    if (!view->is_side && is_cylinder)
        fprintf(view->file, "<circle r=\"%.0f\"/>", position);
    else if (view->is_side && is_cylinder)
        fprintf(view->file, "<path d=\"M%.0f %.0fH%.0fM%.0f %.0fH%.0f\"/>", low, position, high,
                low, -position, high);
    else if (view->is_side)
        fprintf(view->file, "<path d=\"M%.0f %.0fV%.0fM%.0f %.0fV%.0f\"/>", position, low, high,
                position, -low, -high);
}

static void draw_view(const struct view *view, int centre)
{
    fprintf(view->file,
            "<g transform=\"translate(%d %d) scale(%g)\" fill=\"none\" stroke-linecap=\"round\">\n"
            "<g stroke=\"#3d4a6e\" stroke-width=\"%g\">",
            centre, MIDDLE, 1.0 / SUBPIXELS, 1.2 * SUBPIXELS);
    for (size_t i = 0; i < view->detector->layer_count; i++)
        draw_layer(view, &view->detector->layers[i]);
    fputs("</g>\n", view->file);
    for (const struct band *band = bands; band < bands + LENGTH(bands); band++) {
        draw_band(view, band, band->width, view->is_side ? draw_polyline : draw_arc);
        draw_band(view, band, band->width + 1.6, draw_last_hit);
    }
    fputs("</g>\n", view->file);
}

static void draw_captions(const struct view *view)
{
    FILE *file = view->file;
    svg_text(file, MARGIN, 32, "font-size=\"16\" fill=\"" SVG_INK "\"", "%zu tracks from %zu hits",
             view->tracks->count, view->event->count);
    svg_text(file, WIDTH - MARGIN, 32, "text-anchor=\"end\"", "%s, event %" PRId64,
             view->detector->name, view->event->id);
    svg_text(file, MARGIN, HEIGHT - 16, "", "x-y, |η| < %g", CENTRAL_ETA);
    svg_text(file, SIDE_VIEW_LEFT, HEIGHT - 16, "", "r-z; a sample of the tracks");
    size_t count = LENGTH(bands);
    double x = WIDTH - MARGIN - 76.0 * (double)count;
    svg_text(file, x, HEIGHT - 16, "text-anchor=\"end\"", "pT (GeV/c)");
    for (size_t i = 0; i < LENGTH(bands); i++) {
        double left = x + 76.0 * (double)i + 20;
        fprintf(file, "<rect x=\"%.0f\" y=\"%d\" width=\"16\" height=\"3\" fill=\"%s\"/>", left,
                HEIGHT - 22, bands[i].colour);
        svg_text(file, left + 21, HEIGHT - 16, "", "%s %g", i ? ">" : "<", bands[i ? i : 1].min_pt);
    }
}

void draw_event(FILE *file, const gpurtc_detector *detector, const struct event *event,
                const gpurtc_tracks *tracks)
{
    struct extent extent = detector_extent(detector);
    struct view view = {file, detector, event, tracks, false, 0, 0};
    svg_begin(file, WIDTH, HEIGHT);
    view.scale = SUBPIXELS * END_VIEW_RADIUS / extent.radius;
    draw_view(&view, MARGIN + END_VIEW_RADIUS);

    int half_width = (WIDTH - MARGIN - SIDE_VIEW_LEFT) / 2;
    view.is_side = true;
    view.z_scale = SUBPIXELS * half_width / extent.z;
    draw_view(&view, SIDE_VIEW_LEFT + half_width);
    draw_captions(&view);
    svg_end(file);
}
