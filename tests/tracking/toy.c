#include "toy.h"

#include <math.h>
#include <stdlib.h>

#include "support/support.h"

#define FIELD 1.5
#define RESOLUTION 0.02f
#define OVERLAP_LAYER 2
#define OVERLAP_DEPTH 1.5

/* clang-format off */
#define CYLINDER(id, r) {1, id, GPURTC_LAYER_CYLINDER, r, -450, 450, 2, RESOLUTION, RESOLUTION, 0, 0}
#define DISC(id, z) {2, id, GPURTC_LAYER_DISC, z, 30, 330, 2, RESOLUTION, RESOLUTION, 0, 0}

/* Out of order, since the tracker must not rely on one. */
static const gpurtc_layer layers[TOY_LAYERS] = {
    CYLINDER(1, 40), CYLINDER(2, 80), CYLINDER(3, 130), CYLINDER(6, 320), CYLINDER(4, 190),
    CYLINDER(5, 250), DISC(1, 520), DISC(2, -520), DISC(3, 650), DISC(4, -650), DISC(5, 800),
    DISC(6, -800),
};
/* clang-format on */

static const uint32_t flight_order[TOY_LAYERS] = {0, 1, 2, 4, 5, 3, 6, 7, 8, 9, 10, 11};
static const gpurtc_field_point field[] = {{0, FIELD, 0}};

const gpurtc_detector toy_detector = {.size = sizeof toy_detector,
                                      .name = "toy",
                                      .layers = layers,
                                      .layer_count = TOY_LAYERS,
                                      .field = field,
                                      .field_count = 1,
                                      .beam_spot = {.sigma_xy = 0.02f, .sigma_z = 20}};

static double uniform(uint64_t *state, double low, double high)
{
    return low + (high - low) * ldexp((double)(random_next(state) >> 11), -53);
}

static double normal(uint64_t *state)
{
    double length = sqrt(-2 * log(uniform(state, 1e-300, 1)));
    return length * cos(uniform(state, 0, 2 * M_PI));
}

struct helix {
    double x, y, z, phi, slope, curvature;
};

struct point {
    double r, phi, z;
};

static struct point point_at(const struct helix *helix, double arc)
{
    double phi = helix->phi + helix->curvature * arc;
    double x = helix->x + (sin(phi) - sin(helix->phi)) / helix->curvature;
    double y = helix->y - (cos(phi) - cos(helix->phi)) / helix->curvature;
    return (struct point){hypot(x, y), atan2(y, x), helix->z + helix->slope * arc};
}

/* By bisection over the first half turn. */
static double arc_to_radius(const struct helix *helix, double radius)
{
    double low = 0;
    double high = M_PI / fabs(helix->curvature);
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        *(point_at(helix, middle).r < radius ? &low : &high) = middle;
    }
    return low;
}

void toy_add_hit(struct toy_event *event, double x, double y, double z, uint32_t layer,
                 int particle)
{
    size_t hit = event->hits.count++;
    assert_true(hit < TOY_MAX_HITS);
    event->x[hit] = (float)x;
    event->y[hit] = (float)y;
    event->z[hit] = (float)z;
    event->layer[hit] = layer;
    event->particle_of[hit] = particle;
    if (particle != TOY_NOISE)
        event->particles[particle].hit_count++;
}

static void cross(struct toy_event *event, struct toy_options *options, const struct helix *helix,
                  uint32_t index, double depth)
{
    const gpurtc_layer *layer = &layers[index];
    bool is_disc = layer->shape == GPURTC_LAYER_DISC;
    double arc = is_disc ? (layer->position + depth - helix->z) / helix->slope
                         : arc_to_radius(helix, layer->position + depth);
    struct point point = point_at(helix, arc);
    double *along = is_disc ? &point.r : &point.z;
    if (arc < 0 || arc > 400 || *along < layer->along_min || *along > layer->along_max)
        return;
    double error = options->hit_error > 0 ? options->hit_error : RESOLUTION;
    *along += error * normal(&options->seed);
    point.phi += error * normal(&options->seed) / point.r;
    event->errors[event->hits.count] = (float)options->hit_error;
    toy_add_hit(event, point.r * cos(point.phi), point.r * sin(point.phi), point.z, index,
                (int)event->particle_count);
}

static void add_particle(struct toy_event *event, struct toy_options *options)
{
    uint64_t *state = &options->seed;
    double q_over_pt = uniform(state, 0.1, 3) * (random_next(state) >> 63 ? 1 : -1);
    double d0 = options->d0 + toy_detector.beam_spot.sigma_xy * normal(state);
    struct helix helix = {.phi = uniform(state, -M_PI, M_PI)};
    helix.slope = sinh(uniform(state, -2.3, 2.3));
    helix.x = options->beam.x - d0 * sin(helix.phi);
    helix.y = options->beam.y + d0 * cos(helix.phi);
    helix.z = options->beam.z + toy_detector.beam_spot.sigma_z * normal(state);
    helix.curvature = -0.000299792458 * FIELD * options->field_scale * q_over_pt;
    event->particles[event->particle_count] = (struct toy_particle){
        {d0, helix.z, helix.phi, atan2(1, helix.slope), q_over_pt / hypot(1, helix.slope)}, 0};

    uint32_t skipped =
        options->missing_layers | (event->particle_count % 4 == 0 ? options->hole_layers : 0);
    for (size_t i = 0; i < options->layers_reached; i++) {
        uint32_t layer = flight_order[i];
        if (skipped >> layer & 1)
            continue;
        double depth = uniform(state, -2, 0.5);
        cross(event, options, &helix, layer, depth);
        if (options->has_overlaps && layer == OVERLAP_LAYER)
            cross(event, options, &helix, layer, depth + OVERLAP_DEPTH);
    }
    event->particle_count++;
}

struct toy_event *toy_event_make(struct toy_options options)
{
    struct toy_event *event = calloc(1, sizeof *event);
    assert_non_null(event);
    event->beam = toy_detector.beam_spot;
    event->beam.x = options.beam.x;
    event->beam.y = options.beam.y;
    event->beam.z = options.beam.z;
    const float *errors = options.hit_error > 0 ? event->errors : NULL;
    event->hits = (gpurtc_hits){.size = sizeof event->hits,
                                .x = event->x,
                                .y = event->y,
                                .z = event->z,
                                .layer = event->layer,
                                .error_rphi = errors,
                                .error_along = errors,
                                .beam_spot = &event->beam,
                                .field_scale = options.field_scale};
    options.field_scale = options.field_scale != 0 ? options.field_scale : 1;
    options.layers_reached = options.layers_reached ? options.layers_reached : TOY_LAYERS;
    while (event->particle_count < options.particles)
        add_particle(event, &options);
    for (size_t i = 0; i < options.noise_hits; i++) {
        uint32_t layer = i % TOY_CYLINDERS;
        double phi = uniform(&options.seed, -M_PI, M_PI);
        toy_add_hit(event, layers[layer].position * cos(phi), layers[layer].position * sin(phi),
                    uniform(&options.seed, -450, 450), layer, TOY_NOISE);
    }
    return event;
}

int toy_match(const struct toy_event *event, const gpurtc_tracks *tracks, size_t track)
{
    const uint32_t *hits = &tracks->track_hits[tracks->tracks[track].first_hit];
    uint32_t count = tracks->tracks[track].hit_count;
    int particle = event->particle_of[hits[0]];
    for (uint32_t k = 1; k < count; k++)
        if (event->particle_of[hits[k]] != particle)
            return TOY_NOISE;
    return particle != TOY_NOISE && event->particles[particle].hit_count == count ? particle
                                                                                  : TOY_NOISE;
}

double toy_efficiency(const struct toy_event *event, const gpurtc_tracks *tracks)
{
    size_t found = 0;
    for (size_t track = 0; track < tracks->count; track++)
        found += toy_match(event, tracks, track) != TOY_NOISE;
    return (double)found / (double)event->particle_count;
}
