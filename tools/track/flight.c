#include "flight.h"

static const double CURVATURE_PER_TESLA = 0.299792458e-3; /* 1/mm, at 1 GeV/c */
static const double PION_MASS = 0.13957039;
static const double LEAST_MOMENTUM = 0.03;  /* a slower particle stops in the next layer */
static const double LEAST_INCIDENCE = 0.02; /* cosine below which a path grazes a surface */

struct flight flight_start(const struct particle *particle)
{
    struct vector momentum = particle->momentum;
    double pt = particle_pt(particle);
    return (struct flight){
        .position = particle->vertex,
        .phi = atan2(momentum.y, momentum.x),
        .theta = atan2(pt, momentum.z),
        .momentum = hypot(pt, momentum.z),
        .charge = particle->charge,
    };
}

struct vector flight_momentum(const struct flight *flight)
{
    double pt = flight->momentum * sin(flight->theta);
    return (struct vector){pt * cos(flight->phi), pt * sin(flight->phi),
                           flight->momentum * cos(flight->theta)};
}

static double radius_of(struct vector point)
{
    return sqrt(point.x * point.x + point.y * point.y);
}

double flight_radius(const struct flight *flight)
{
    return radius_of(flight->position);
}

static double radial_speed(const struct flight *flight)
{
    double outward = flight->position.x * cos(flight->phi) + flight->position.y * sin(flight->phi);
    return sin(flight->theta) * outward / flight_radius(flight);
}

bool flight_is_outgoing(const struct flight *flight)
{
    return radial_speed(flight) > 0;
}

static double field_at(const struct field *field, double z)
{
    const gpurtc_field_point *points = field->detector->field;
    size_t last = field->detector->field_count - 1, next = 0;
    while (next < last && points[next].z < z)
        next++;
    const gpurtc_field_point *high = &points[next], *low = next ? high - 1 : high;
    double part = high == low ? 0 : fmin((z - low->z) / (high->z - low->z), 1);
    double bz = low->bz + part * (high->bz - low->bz);
    double uncertainty = low->uncertainty + part * (high->uncertainty - low->uncertainty);
    return field->scale * (bz + field->deviation * uncertainty);
}

/* An exact helix in the field at the step's middle: the chord points halfway through the turn. */
void flight_advance(struct flight *flight, const struct field *field, double length)
{
    double rise = length * cos(flight->theta);
    double bz = field_at(field, flight->position.z + rise / 2);
    double half_turn = -flight->charge * CURVATURE_PER_TESLA * bz * length / flight->momentum / 2;
    double chord = length * sin(flight->theta) * (half_turn != 0 ? sin(half_turn) / half_turn : 1);
    flight->position.x += chord * cos(flight->phi + half_turn);
    flight->position.y += chord * sin(flight->phi + half_turn);
    flight->position.z += rise;
    flight->phi += 2 * half_turn;
}

double layer_across(const gpurtc_layer *layer, struct vector point)
{
    return layer->shape == GPURTC_LAYER_CYLINDER ? radius_of(point) : point.z;
}

double layer_along(const gpurtc_layer *layer, struct vector point)
{
    return layer->shape == GPURTC_LAYER_CYLINDER ? point.z : radius_of(point);
}

/* The cosine between the direction and the layer's normal. */
static double incidence(const struct flight *flight, const gpurtc_layer *layer)
{
    return layer->shape == GPURTC_LAYER_CYLINDER ? radial_speed(flight) : cos(flight->theta);
}

bool flight_reach(struct flight *flight, const struct field *field, const gpurtc_layer *layer,
                  double depth)
{
    struct flight moved = *flight;
    double surface = layer->position + (layer->position < 0 ? -depth : depth);
    double side = incidence(flight, layer) < 0 ? -1 : 1;
    for (int iteration = 0; iteration < 12; iteration++) {
        double cosine = incidence(&moved, layer);
        if (side * cosine < LEAST_INCIDENCE)
            return false;
        double distance = surface - layer_across(layer, moved.position);
        if (fabs(distance) < 1e-7) {
            *flight = moved;
            return true;
        }
        flight_advance(&moved, field, distance / cosine);
    }
    return false;
}

void flight_reach_perigee(struct flight *flight, const struct field *field,
                          const gpurtc_beam_spot *beam)
{
    for (int iteration = 0; iteration < 3; iteration++) {
        double past = (flight->position.x - beam->x) * cos(flight->phi) +
                      (flight->position.y - beam->y) * sin(flight->phi);
        flight_advance(flight, field, -past / sin(flight->theta));
    }
}

double flight_thickness(const struct flight *flight, const gpurtc_layer *layer)
{
    return layer->material / fmax(fabs(incidence(flight, layer)), LEAST_INCIDENCE);
}

void flight_deflect(struct flight *flight, double sigma, struct random *random)
{
    double polar = random_normal(random, sigma);
    double azimuthal = random_normal(random, sigma);
    /* The new direction, in the frame where the old one has no azimuth. */
    double outward = sin(flight->theta) + polar * cos(flight->theta);
    double forward = cos(flight->theta) - polar * sin(flight->theta);
    flight->phi += atan2(azimuthal, outward);
    flight->theta = atan2(hypot(outward, azimuthal), forward);
}

/* Highland's width for the angle; the mean loss of energy rises as 1/beta^2. */
bool flight_traverse(struct flight *flight, const gpurtc_detector *detector, double thickness,
                     double share, struct random *random)
{
    if (thickness <= 0)
        return true;
    double mass = detector->particle_mass > 0 ? detector->particle_mass : PION_MASS;
    double energy = hypot(flight->momentum, mass);
    double beta = flight->momentum / energy;
    double width = 0.0136 / (beta * flight->momentum) * sqrt(thickness) *
                   (1 + 0.038 * log(thickness / (beta * beta)));
    flight_deflect(flight, width * sqrt(share), random);

    energy -= detector->energy_loss * thickness * share / (beta * beta);
    if (energy <= hypot(LEAST_MOMENTUM, mass))
        return false;
    flight->momentum = sqrt(energy * energy - mass * mass);
    return true;
}
