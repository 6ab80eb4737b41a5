/* A Kalman filter that walks through the layers and picks up hits.
 *
 * Each hit scores the log of its likelihood on the track over the density of free hits around it,
 * and each hole the log of the layer's inefficiency. Their sum compares tracks of any length and
 * momentum with each other and with chance, so that no window or cut is set layer by layer. */
#ifndef TRACKING_WALK_H
#define TRACKING_WALK_H

#include "bids.h"
#include "field.h"
#include "hit_errors.h"
#include "scene.h"

struct walker {
    gpurtc_kalman state;
    float direction; /* 1 with the flight, -1 against it */
    float bz;
    float chi2, degrees; /* their ratio scales the expected residuals */
    struct progress now;
};

/* A walker's stay in one layer. */
struct visit {
    uint32_t layer;
    gpurtc_heading heading;
    float density;    /* of free hits, per mm^2 of residual */
    float hole_score; /* for leaving with no hit */
    uint32_t taken;
    float depths[MAX_HITS_IN_LAYER - 1u]; /* of the hits taken */
    bool may_hold_more;
};

/* Propagates, allowing for the part of the field that is not known. Returns the field on the way.
 */
GPURTC_FUNCTION float travel(const struct scene *scene, gpurtc_kalman *state, float arc)
{
    struct passage field =
        passage_of(scene->setup, &scene->event, scene->field, &state->helix, arc);
    gpurtc_kalman_propagate(state, field.bz, arc);
    if (scene->setup->field_kind == FIELD_MAPPED) {
        deflect(&state->helix, &field);
        return field.bz;
    }

    float turn2 = gpurtc_square(GPURTC_BEND * field.uncertainty * state->helix.q_over_pt * arc);
    float tilt2 = turn2 * gpurtc_square(FIELD_TILT * state->helix.slope);
    float lever = 0.5f * arc;
    float(*c)[GPURTC_PARAMETERS] = state->covariance;
    c[GPURTC_OFFSET][GPURTC_OFFSET] += turn2 * lever * lever;
    c[GPURTC_PHI][GPURTC_OFFSET] = c[GPURTC_OFFSET][GPURTC_PHI] += turn2 * lever;
    c[GPURTC_PHI][GPURTC_PHI] += turn2;
    c[GPURTC_Z][GPURTC_Z] += tilt2 * lever * lever;
    c[GPURTC_SLOPE][GPURTC_Z] = c[GPURTC_Z][GPURTC_SLOPE] += tilt2 * lever;
    c[GPURTC_SLOPE][GPURTC_SLOPE] += tilt2;
    return field.bz;
}

GPURTC_FUNCTION void cross_material(const struct scene *scene, struct walker *walker,
                                    const struct visit *visit)
{
    gpurtc_helix *helix = &walker->state.helix;
    float mass = scene->setup->particle_mass;
    float thickness =
        thickness_crossed(&scene->setup->layers[visit->layer], visit->heading, helix->slope);
    gpurtc_kalman_scatter(&walker->state, gpurtc_scattering_variance(helix, mass, thickness));
    float before = helix->q_over_pt;
    gpurtc_helix_lose_energy(helix, mass,
                             walker->direction * scene->setup->energy_loss * thickness);
    walker->state.covariance[GPURTC_Q_OVER_PT][GPURTC_Q_OVER_PT] +=
        gpurtc_square(STRAGGLING * (helix->q_over_pt - before));
}

GPURTC_FUNCTION struct visit begin_visit(const struct scene *scene, const struct walker *walker,
                                         uint32_t layer_index)
{
    const gpurtc_helix *helix = &walker->state.helix;
    layer_pointer layer = &scene->setup->layers[layer_index];
    struct visit visit;
    visit.layer = layer_index;
    visit.heading = gpurtc_heading_of(helix);
    float along = along_of(layer, visit.heading.radius, helix->z);
    visit.density = density_at(&scene->indices[layer_index], layer, along) /
                    fabsf(depth_rate(layer, visit.heading, helix->slope));
    visit.hole_score = layer->hole_score;
    visit.taken = 0;
    GPURTC_UNROLL
    for (uint32_t i = 0; i < MAX_HITS_IN_LAYER - 1u; i++)
        visit.depths[i] = GPURTC_NO_ARC;
    visit.may_hold_more = true;
    return visit;
}

GPURTC_FUNCTION float depth_of(layer_pointer layer, struct tracking_hit hit)
{
    return layer->is_disc ? hit.z : radius_of(hit.x, hit.y);
}

GPURTC_FUNCTION bool is_in_new_module(const struct visit *visit, float depth)
{
    bool is_new = true;
    GPURTC_UNROLL
    for (uint32_t i = 0; i < MAX_HITS_IN_LAYER - 1u; i++)
        is_new &= fabsf(depth - visit->depths[i]) > MIN_OVERLAP_DEPTH;
    return is_new;
}

GPURTC_FUNCTION gpurtc_errors search_errors(layer_pointer layer, const struct visit *visit,
                                            float slope, struct resolution resolution)
{
    resolution.rphi *= SEARCH_RESOLUTION_FACTOR;
    resolution.along *= SEARCH_RESOLUTION_FACTOR;
    return errors_on(layer, visit->heading, slope, resolution);
}

/* The errors of a residual a short `arc` ahead of the state. */
GPURTC_FUNCTION gpurtc_errors errors_ahead(const gpurtc_kalman *state, gpurtc_errors hit, float arc)
{
    gpurtc_errors errors = gpurtc_kalman_errors(state, hit);
    errors.offset += arc * (2.0f * state->covariance[GPURTC_OFFSET][GPURTC_PHI] +
                            arc * state->covariance[GPURTC_PHI][GPURTC_PHI]);
    errors.mixed += arc * (state->covariance[GPURTC_OFFSET][GPURTC_SLOPE] +
                           state->covariance[GPURTC_Z][GPURTC_PHI] +
                           arc * state->covariance[GPURTC_PHI][GPURTC_SLOPE]);
    errors.z += arc * (2.0f * state->covariance[GPURTC_Z][GPURTC_SLOPE] +
                       arc * state->covariance[GPURTC_SLOPE][GPURTC_SLOPE]);
    return errors;
}

struct match {
    struct tracking_hit hit; /* tagged NO_HIT if there is none */
    float arc, chi2;
    gpurtc_residual residual;
    gpurtc_errors hit_errors;
};

GPURTC_FUNCTION struct match match_of(const struct scene *scene, const struct walker *walker,
                                      const struct visit *visit, struct tracking_hit hit)
{
    const gpurtc_helix *helix = &walker->state.helix;
    layer_pointer layer = &scene->setup->layers[visit->layer];
    struct match match;
    match.hit = hit;
    float curvature = gpurtc_curvature(helix, walker->bz);
    match.residual = residual_nearby(helix, curvature, hit, &match.arc);
    if (layer->is_disc && is_long_strip(scene->input, &scene->event, layer, hit)) {
        /* From there the residual is taken along the tangent, as the hit's errors are. */
        float arc = arc_to_disc_hit(helix, hit, match.arc);
        match.residual.offset += 0.5f * curvature * gpurtc_square(match.arc - arc);
        match.arc = arc;
    }
    uint32_t index = hit.tag & HIT_MASK;
    if (scene->event.has_angles) {
        struct error_axes axes =
            axes_seen_by_helix(scene->input, &scene->event, layer, hit, *helix);
        match.hit_errors = errors_of_axes(axes, SEARCH_RESOLUTION_FACTOR);
    } else {
        match.hit_errors = search_errors(layer, visit, helix->slope,
                                         resolution_of(scene->input, &scene->event, layer, index));
    }
    match.chi2 =
        gpurtc_chi2(match.residual, errors_ahead(&walker->state, match.hit_errors, match.arc));
    return match;
}

/* Those of the layer's least precise hit, outliers apart, anywhere in its depth. */
GPURTC_FUNCTION gpurtc_errors window_errors(const struct scene *scene, const struct walker *walker,
                                            const struct visit *visit)
{
    layer_pointer layer = &scene->setup->layers[visit->layer];
    const gpurtc_kalman *state = &walker->state;
    struct resolution largest =
        searched_resolution(scene->setup, &scene->event, scene->tally, visit->layer);
    gpurtc_errors errors =
        gpurtc_kalman_errors(state, search_errors(layer, visit, state->helix.slope, largest));
    float arc2 = gpurtc_square(layer->half_thickness /
                               depth_rate(layer, visit->heading, state->helix.slope));
    errors.offset += arc2 * state->covariance[GPURTC_PHI][GPURTC_PHI];
    errors.z += arc2 * state->covariance[GPURTC_SLOPE][GPURTC_SLOPE];
    return errors;
}

/* The chi-square within which a hit is sought. It closes where chance would fill the window. */
GPURTC_FUNCTION float gate_of(const struct walker *walker, const struct visit *visit,
                              gpurtc_errors errors)
{
    float scale = walker->chi2 / walker->degrees;
    float hits_per_chi2 = GPURTC_PI * sqrtf(errors.offset * errors.z) * visit->density;
    return fminf(GATE_CHI2 * scale, MAX_CHANCE_HITS / hits_per_chi2);
}

/* A GPU's thread loads this many hits at once, since it waits long for each. */
#define SEARCH_BATCH (GPURTC_WAVEFRONT_SIZE > 1 ? 4u : 1u)

struct search {
    gpurtc_errors weights; /* the inverse of the errors */
    float curvature, gate;
    uint32_t best_place, best_tag;
    float least_chi2;
    uint32_t within_gate;
};

GPURTC_FUNCTION float chi2_in_search(const struct search *search, const gpurtc_helix *helix,
                                     struct tracking_hit hit)
{
    float arc;
    gpurtc_residual miss = residual_nearby(helix, search->curvature, hit, &arc);
    return miss.offset *
               (search->weights.offset * miss.offset + 2.0f * search->weights.mixed * miss.z) +
           search->weights.z * miss.z * miss.z;
}

GPURTC_FUNCTION void search_batch(const struct scene *scene, const gpurtc_helix *helix,
                                  const struct visit *visit, struct span span,
                                  struct search *search)
{
    struct tracking_hit hits[SEARCH_BATCH];
    float chi2[SEARCH_BATCH];
    GPURTC_UNROLL
    for (uint32_t k = 0; k < SEARCH_BATCH; k++) {
        hits[k] = scene->hits[lesser(span.begin + k, span.end - 1u)];
        chi2[k] = chi2_in_search(search, helix, hits[k]);
        chi2[k] = span.begin + k < span.end ? chi2[k] : search->gate;
    }
    if (visit->taken > 0) {
        layer_pointer layer = &scene->setup->layers[visit->layer];
        GPURTC_UNROLL
        for (uint32_t k = 0; k < SEARCH_BATCH; k++)
            chi2[k] = is_in_new_module(visit, depth_of(layer, hits[k])) ? chi2[k] : search->gate;
    }
    GPURTC_UNROLL
    for (uint32_t k = 0; k < SEARCH_BATCH; k++) {
        /* Without short cuts, which would be branches. */
        bool wins_tie = (chi2[k] == search->least_chi2) & (hits[k].tag < search->best_tag);
        search->within_gate += chi2[k] < search->gate ? 1u : 0u;
        if ((chi2[k] < search->least_chi2) | wins_tie) {
            search->least_chi2 = chi2[k];
            search->best_place = span.begin + k;
            search->best_tag = hits[k].tag;
        }
    }
}

/* The free hit that fits best among the modules that have not yet given one. */
GPURTC_FUNCTION struct tracking_hit best_hit(const struct scene *scene, const struct walker *walker,
                                             struct visit *visit)
{
    const gpurtc_helix *helix = &walker->state.helix;
    gpurtc_errors errors = window_errors(scene, walker, visit);
    float gate = gate_of(walker, visit, errors);
    struct window window = window_around(&scene->setup->layers[visit->layer], helix, visit->heading,
                                         sqrtf(gate * errors.offset), sqrtf(gate * errors.z));
    float inverse = 1.0f / gpurtc_determinant(errors);
    struct search search = {{errors.z * inverse, -errors.mixed * inverse, errors.offset * inverse},
                            gpurtc_curvature(helix, walker->bz),
                            gate,
                            0,
                            0,
                            gate,
                            0};
    GPURTC_GLOBAL const struct tracking_layer_index *index = &scene->indices[visit->layer];
    struct span next = free_hits_in(index, &window, window.first_column);
    GPURTC_NO_UNROLL
    for (uint32_t column = window.first_column; column <= window.last_column; column++) {
        struct span span = next;
        if (column < window.last_column)
            next = free_hits_in(index, &window, column + 1u);
        GPURTC_NO_UNROLL
        for (; span.begin < span.end; span.begin += SEARCH_BATCH)
            search_batch(scene, helix, visit, span, &search);
    }
    visit->may_hold_more = search.within_gate > 1u;
    struct tracking_hit none = {0.0f, 0.0f, 0.0f, NO_HIT};
    return search.within_gate > 0 ? scene->hits[search.best_place] : none;
}

/* Student's density in two dimensions, with the errors scaled by `scale`, over the free hits'. */
GPURTC_FUNCTION float score_of(const struct walker *walker, const struct visit *visit,
                               const struct match *match, float scale)
{
    gpurtc_errors errors = errors_ahead(&walker->state, match->hit_errors, match->arc);
    float chance = 2.0f * GPURTC_PI * sqrtf(gpurtc_determinant(errors)) * scale * visit->density;
    return student_score(match->chi2 / scale, chance) + (visit->taken > 0 ? OVERLAP_SCORE : 0.0f);
}

GPURTC_FUNCTION void take_hit(const struct scene *scene, struct walker *walker, struct visit *visit,
                              const struct match *match)
{
    gpurtc_kalman_propagate(&walker->state, walker->bz, match->arc);
    gpurtc_kalman_update(&walker->state, match->residual, match->hit_errors);
    if (visit->taken == 0)
        cross_material(scene, walker, visit);
    GPURTC_UNROLL
    for (uint32_t i = MAX_HITS_IN_LAYER - 2u; i > 0; i--)
        visit->depths[i] = visit->depths[i - 1u];
    visit->depths[0] = depth_of(&scene->setup->layers[visit->layer], match->hit);
    visit->taken++;
}

/* Takes the layer's hits, starting with `given` if it is one. The first two hits of a walk only fix
 * the helix, so they say nothing about the scale of the residuals. */
GPURTC_FUNCTION void take_hits(const struct scene *scene, struct walker *walker,
                               struct visit *visit, struct tracking_hit given, uint32_t step,
                               uint32_t *hits)
{
    /* A seed's layer is searched for overlaps once, where the direction is best known. */
    bool is_searched = step >= (walker->direction > 0.0f ? 2u : 1u);
#ifdef TRACKING_ROWS
    is_searched = is_searched && !scene->setup->layers[visit->layer].is_row;
#endif
    do {
        bool is_given = visit->taken == 0 && given.tag != NO_HIT;
        if (!is_given && walker->now.hit_count == CANDIDATE_HITS)
            return;
        struct tracking_hit hit = is_given ? given : best_hit(scene, walker, visit);
        if (hit.tag == NO_HIT)
            return;
        struct match match = match_of(scene, walker, visit, hit);
        bool is_telling = step >= 2u || !is_given;
        float score =
            score_of(walker, visit, &match, is_telling ? walker->chi2 / walker->degrees : 1.0f);
        float worth = score - (visit->taken == 0 ? visit->hole_score : 0.0f);
        if (!is_given && !(worth > 0.0f))
            return;
        if (!is_given) {
            hits[walker->now.hit_count++] = with_worth(hit.tag, worth);
            walker->now.layers += visit->taken == 0 ? 1u : 0u;
        }
        if (!is_given || walker->direction < 0.0f)
            walker->now.score += score;
        if (is_telling) {
            walker->chi2 += fminf(match.chi2, MAX_SCALE_CHI2 * walker->chi2 / walker->degrees);
            walker->degrees += 2.0f;
        }
        take_hit(scene, walker, visit, &match);
    } while (is_searched && visit->may_hold_more && visit->taken < MAX_HITS_IN_LAYER);
}

#endif
