/* Finds tracks from C: makes the hits of a few particles in the barrel of a built-in detector, and
 * prints the momenta that the tracker fits. Exits with 1 unless it finds them all. */
#include <gpurtc/tracking.h>
#include <math.h>
#include <stdio.h>

enum {
    PARTICLES = 8,
    MAX_HITS = PARTICLES * GPURTC_TRACKING_MAX_LAYERS
};

static float x[MAX_HITS], y[MAX_HITS], z[MAX_HITS];
static uint32_t layer_of_hit[MAX_HITS];

/* A helix from the origin in a uniform field, with no scattering. */
static void add_particle(gpurtc_hits *hits, const gpurtc_detector *detector, float pt, float phi)
{
    const float tesla = 2, mm_per_gev_tesla = 3335.64f, dz_per_mm = 0.2f;
    float radius = pt * mm_per_gev_tesla / tesla;
    for (uint32_t i = 0; i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        if (layer->shape != GPURTC_LAYER_CYLINDER)
            continue;
        float half_turn = asinf(layer->position / (2 * radius));
        x[hits->count] = layer->position * cosf(phi - half_turn);
        y[hits->count] = layer->position * sinf(phi - half_turn);
        z[hits->count] = dz_per_mm * 2 * radius * half_turn;
        layer_of_hit[hits->count++] = i;
    }
}

static void print_tracks(const gpurtc_tracks *found)
{
    for (size_t i = 0; i < found->count; i++) {
        const gpurtc_track *track = &found->tracks[i];
        printf("track %zu: %u hits, pT %.2f GeV/c, phi %.2f\n", i, track->hit_count,
               sinf(track->theta) / fabsf(track->q_over_p), track->phi);
    }
}

int main(void)
{
    const gpurtc_detector *detector = gpurtc_detector_find("trackml");
    gpurtc_hits hits = {.size = sizeof hits, .x = x, .y = y, .z = z, .layer = layer_of_hit};
    for (int i = 0; i < PARTICLES; i++)
        add_particle(&hits, detector, 1 + 0.5f * (float)i, -3 + 0.75f * (float)i);

    gpurtc_device *device = NULL;
    gpurtc_tracker *tracker = NULL;
    gpurtc_error *error = NULL;
    const gpurtc_tracks *found = NULL;
    if (gpurtc_device_open(NULL, &device, &error) ||
        gpurtc_tracker_create(device, GPURTC_DESC(gpurtc_tracker_desc, .detector = detector),
                              &tracker, &error) ||
        gpurtc_tracker_run(tracker, &hits, &found, &error))
        fprintf(stderr, "tracker: %s\n", gpurtc_error_message(error));
    else
        print_tracks(found);

    bool is_right = found && found->count == PARTICLES;
    gpurtc_error_destroy(error);
    gpurtc_tracker_destroy(tracker);
    gpurtc_device_destroy(device);
    return is_right ? 0 : 1;
}
