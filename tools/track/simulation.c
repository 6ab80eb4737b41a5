#include "simulation.h"

#include "collisions.h"
#include "memory.h"
#include "modules.h"

static const double STEP = 15; /* mm of path between looks for a crossing */
static const double DEFAULT_EFFICIENCY = 0.98;
static const double INTERACTIONS_PER_RADIATION_LENGTH = 0.3;
static const double HIT_ERROR_RANGE = 3; /* times, either side of the layer's resolution */

struct deposit {
    struct hit hit;
    struct label label;
    double order; /* a random place among its module's hits, so that ids tell nothing */
};

struct simulator {
    const struct simulation *settings;
    struct random random;
    struct field field;
    struct extent extent;
    struct truth *truth;
    struct deposit *deposits;
    size_t count;
};

struct simulation simulation_default(void)
{
    return (struct simulation){
        .seed = 1,
        .particles = FULL_DENSITY_PARTICLES,
        .noise_share = 0.17,
    };
}

/* ---- Hits ---- */

static struct vector layer_point(const gpurtc_layer *layer, double across, double along, double phi)
{
    bool is_cylinder = layer->shape == GPURTC_LAYER_CYLINDER;
    double radius = is_cylinder ? across : along;
    return (struct vector){radius * cos(phi), radius * sin(phi), is_cylinder ? along : across};
}

static bool is_on_layer(const gpurtc_layer *layer, struct vector point)
{
    double along = layer_along(layer, point);
    return along >= layer->along_min && along <= layer->along_max;
}

static void measure(struct simulator *simulator, const gpurtc_layer *layer, uint32_t module,
                    struct label label)
{
    struct random *random = &simulator->random;
    double scale = 1;
    if (simulator->settings->hit_errors)
        scale = pow(HIT_ERROR_RANGE, random_uniform(random, -1, 1));
    struct hit hit = {
        .error_rphi = (float)(scale * layer->resolution_rphi),
        .error_along = (float)(scale * layer->resolution_along),
        .layer = (uint32_t)(layer - simulator->settings->detector->layers),
        .module = module,
    };

    struct vector at = label.position;
    double phi = atan2(at.y, at.x) + random_normal(random, hit.error_rphi) / hypot(at.x, at.y);
    double along = layer_along(layer, at) + random_normal(random, hit.error_along);
    along = fmin(fmax(along, layer->along_min), layer->along_max);
    struct vector seen = layer_point(layer, layer_across(layer, at), along, phi);
    hit.x = (float)seen.x;
    hit.y = (float)seen.y;
    hit.z = (float)seen.z;

    simulator->deposits = tool_grow(simulator->deposits, simulator->count, sizeof(struct deposit));
    simulator->deposits[simulator->count++] =
        (struct deposit){hit, label, random_uniform(random, 0, 1)};
}

/* ---- Particles ---- */

/* Takes a flight that is on the layer's surface through its modules. False if it ends there. */
static bool cross_layer(struct simulator *simulator, struct flight *flight,
                        const gpurtc_layer *layer, int64_t particle_id)
{
    struct random *random = &simulator->random;
    struct module modules[MODULES_AT_A_POINT];
    size_t count = modules_at(layer, flight->position, modules);
    double thickness = flight_thickness(flight, layer);
    double efficiency = layer->efficiency > 0 ? layer->efficiency : DEFAULT_EFFICIENCY;
    for (size_t i = 0; i < count; i++) {
        if (flight_reach(flight, &simulator->field, layer, modules[i].depth) &&
            is_on_layer(layer, flight->position) && random_uniform(random, 0, 1) < efficiency)
            measure(simulator, layer, modules[i].id,
                    (struct label){.particle_id = particle_id,
                                   .position = flight->position,
                                   .momentum = flight_momentum(flight)});
        if (!flight_traverse(flight, simulator->settings->detector, thickness, 1.0 / (double)count,
                             random))
            return false;
    }
    simulator->field.deviation = random_normal(random, 1);
    if (random_uniform(random, 0, 1) >= thickness * INTERACTIONS_PER_RADIATION_LENGTH)
        return true;
    add_secondaries(simulator->truth, flight, random);
    return false;
}

/* The first layer between two nearby points that is not among `crossed`, or -1. */
static int next_layer(const gpurtc_detector *detector, const struct flight *from,
                      const struct flight *to, uint64_t crossed)
{
    const double start[] = {
        [GPURTC_LAYER_CYLINDER] = flight_radius(from), [GPURTC_LAYER_DISC] = from->position.z};
    const double end[] = {
        [GPURTC_LAYER_CYLINDER] = flight_radius(to), [GPURTC_LAYER_DISC] = to->position.z};
    int first = -1;
    double first_part = INFINITY;
    for (size_t i = 0; i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        double before = layer->position - start[layer->shape];
        double after = end[layer->shape] - layer->position;
        if (before * after < 0 || (crossed >> i & 1) || !(before / (before + after) < first_part))
            continue;
        first = (int)i;
        first_part = before / (before + after);
    }
    return first;
}

/* A secondary starts inside a layer, and leaves no hit in it. */
static uint64_t layers_around(const gpurtc_detector *detector, struct vector point)
{
    uint64_t layers = 0;
    for (size_t i = 0; i < detector->layer_count; i++) {
        const gpurtc_layer *layer = &detector->layers[i];
        if (fabs(layer_across(layer, point) - layer->position) <= layer->half_thickness + 1e-3 &&
            is_on_layer(layer, point))
            layers |= (uint64_t)1 << i;
    }
    return layers;
}

/* Follows a particle until it leaves the detector, stops, or curls back towards the beam. */
static void fly(struct simulator *simulator, struct particle particle)
{
    const gpurtc_detector *detector = simulator->settings->detector;
    struct flight flight = flight_start(&particle);
    uint64_t crossed = layers_around(detector, flight.position);
    bool has_gone_out = false;
    simulator->field.deviation = random_normal(&simulator->random, 1);
    while (flight_radius(&flight) < simulator->extent.radius &&
           fabs(flight.position.z) < simulator->extent.z) {
        struct flight ahead = flight;
        flight_advance(&ahead, &simulator->field, STEP);
        int index = next_layer(detector, &flight, &ahead, crossed);
        if (index < 0) {
            bool is_outgoing = flight_is_outgoing(&ahead);
            if (has_gone_out && !is_outgoing)
                return;
            has_gone_out = is_outgoing;
            flight = ahead;
            continue;
        }
        const gpurtc_layer *layer = &detector->layers[index];
        crossed |= (uint64_t)1 << index;
        if (!flight_reach(&ahead, &simulator->field, layer, 0) ||
            !is_on_layer(layer, ahead.position))
            continue;
        flight = ahead;
        if (!cross_layer(simulator, &flight, layer, particle.id))
            return;
    }
}

/* TrackML's weights: none under four hits; most for a track's ends, and for a high momentum. */
static void weigh(struct deposit *deposits, size_t count, double pt)
{
    static const double profile[] = {10, 8, 6, 5, 3, 3, 3, 5, 6};
    const size_t last = LENGTH(profile) - 1;
    if (count < 4)
        return;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double place = (double)(i * last) / (double)(count - 1);
        size_t below = i + 1 < count ? (size_t)place : last - 1;
        double part = place - (double)below;
        deposits[i].label.weight = (1 - part) * profile[below] + part * profile[below + 1];
        sum += deposits[i].label.weight;
    }
    double importance = 0.2 + 0.8 * fmin(fmax((pt - 0.5) / 2.5, 0), 1);
    for (size_t i = 0; i < count; i++)
        deposits[i].label.weight *= importance / sum;
}

/* ---- Noise ---- */

static double layer_area(const gpurtc_layer *layer)
{
    double mean_radius = layer->shape == GPURTC_LAYER_CYLINDER
                             ? layer->position
                             : (layer->along_min + layer->along_max) / 2;
    return 2 * M_PI * mean_radius * (layer->along_max - layer->along_min);
}

static void add_noise_hit(struct simulator *simulator, const gpurtc_layer *layer)
{
    double phi = random_uniform(&simulator->random, -M_PI, M_PI);
    double along = random_uniform(&simulator->random, layer->along_min, layer->along_max);
    struct module modules[MODULES_AT_A_POINT];
    size_t count = modules_at(layer, layer_point(layer, layer->position, along, phi), modules);
    struct module module = modules[random_below(&simulator->random, count)];
    double across = layer->position + (layer->position < 0 ? -module.depth : module.depth);
    measure(simulator, layer, module.id,
            (struct label){.position = layer_point(layer, across, along, phi)});
}

/* A layer's noise grows with its area and with its traffic, as it does in TrackML's events. */
static void add_noise(struct simulator *simulator)
{
    const gpurtc_detector *detector = simulator->settings->detector;
    double shares[GPURTC_TRACKING_MAX_LAYERS] = {0}, sum = 0;
    for (size_t i = 0; i < simulator->count; i++)
        shares[simulator->deposits[i].hit.layer]++;
    for (size_t i = 0; i < detector->layer_count; i++) {
        shares[i] = sqrt(shares[i] * layer_area(&detector->layers[i]));
        sum += shares[i];
    }
    double noise_share = simulator->settings->noise_share;
    double total = (double)simulator->count * noise_share / (1 - noise_share);
    for (size_t i = 0; i < detector->layer_count && sum > 0; i++)
        for (long left = lround(total * shares[i] / sum); left > 0; left--)
            add_noise_hit(simulator, &detector->layers[i]);
}

/* ---- Events ---- */

static int compare_deposits(const void *left, const void *right)
{
    const struct deposit *a = left, *b = right;
    if (a->hit.layer != b->hit.layer)
        return a->hit.layer < b->hit.layer ? -1 : 1;
    if (a->hit.module != b->hit.module)
        return a->hit.module < b->hit.module ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

/* Numbers the hits in the order of read-out, and makes the weights sum to one. */
static void read_out(struct simulator *simulator, struct event *event)
{
    size_t count = simulator->count;
    if (count > 0)
        qsort(simulator->deposits, count, sizeof *simulator->deposits, compare_deposits);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += simulator->deposits[i].label.weight;

    struct truth *truth = simulator->truth;
    event->count = truth->label_count = count;
    event->hits = allocate(count, sizeof *event->hits);
    truth->labels = allocate(count, sizeof *truth->labels);
    for (size_t i = 0; i < count; i++) {
        event->hits[i] = simulator->deposits[i].hit;
        truth->labels[i] = simulator->deposits[i].label;
        event->hits[i].id = truth->labels[i].hit_id = (int64_t)i + 1;
        truth->labels[i].weight /= sum > 0 ? sum : 1;
    }
}

void simulate_event(const struct simulation *simulation, int64_t event_id, struct event *event,
                    struct truth *truth)
{
    *event = (struct event){.id = event_id, .has_errors = simulation->hit_errors};
    *truth = (struct truth){0};
    struct simulator simulator = {
        .settings = simulation,
        .random = random_create(simulation->seed, (uint64_t)event_id),
        .field = {simulation->detector, simulation->conditions.field_scale, 0},
        .extent = detector_extent(simulation->detector),
        .truth = truth,
    };
    add_primaries(truth, simulation->particles, &simulation->conditions.beam_spot,
                  &simulator.random);
    /* The list grows on the way, as particles break up. */
    for (size_t i = 0; i < truth->particle_count; i++) {
        size_t first = simulator.count;
        fly(&simulator, truth->particles[i]);
        size_t count = simulator.count - first;
        truth->particles[i].hit_count = (uint32_t)count;
        if (count > 0)
            weigh(&simulator.deposits[first], count, particle_pt(&truth->particles[i]));
    }
    add_noise(&simulator);
    read_out(&simulator, event);
    free(simulator.deposits);
}
