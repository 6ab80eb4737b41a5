/* Joins the pieces of one particle's track in a TPC: those that a dead zone parted, and the legs of
 * a particle that curls. Each leg was found as if it flew outwards, so legs meet outer end to outer
 * end, and inner to inner.
 *
 *     round 0   puts each winner's hits in order
 *     round 1   fits both its ends, and files them in bins of what is constant along a helix
 *     round 2   finds each end's best match in the bins around
 *     round 3   follows each chain of mutual matches from the end where the particle began */
#include "chains.h"
#include "helix_filter.h"
#include "scene.h"
#include "team.h"

struct joiner {
    struct fitter fitter;
    GPURTC_GLOBAL struct tracking_candidate *winners;
    GPURTC_GLOBAL struct tracking_end *ends;
    GPURTC_GLOBAL struct tracking_tally *tally;
    GPURTC_GLOBAL struct tracking_hit *gathered;
    uint32_t end_count;
};

/* The same path, flown the other way. */
GPURTC_FUNCTION void reverse(gpurtc_kalman *state)
{
    state->helix.cos_phi = -state->helix.cos_phi;
    state->helix.sin_phi = -state->helix.sin_phi;
    state->helix.slope = -state->helix.slope;
    state->helix.q_over_pt = -state->helix.q_over_pt;
    float signs[GPURTC_PARAMETERS] = {-1.0f, 1.0f, 1.0f, -1.0f, -1.0f};
    GPURTC_UNROLL
    for (int row = 0; row < GPURTC_PARAMETERS; row++) {
        GPURTC_UNROLL
        for (int column = 0; column < GPURTC_PARAMETERS; column++)
            state->covariance[row][column] *= signs[row] * signs[column];
    }
}

GPURTC_FUNCTION void store_end(const gpurtc_kalman *state, GPURTC_GLOBAL struct tracking_end *end)
{
    const gpurtc_helix *helix = &state->helix;
    float values[7] = {helix->x,       helix->y,     helix->z,        helix->cos_phi,
                       helix->sin_phi, helix->slope, helix->q_over_pt};
    GPURTC_UNROLL
    for (int i = 0; i < 7; i++)
        end->helix[i] = values[i];
    GPURTC_UNROLL
    for (int row = 0; row < GPURTC_PARAMETERS; row++) {
        GPURTC_UNROLL
        for (int column = 0; column <= row; column++)
            end->covariance[row * (row + 1) / 2 + column] = state->covariance[row][column];
    }
}

GPURTC_FUNCTION gpurtc_kalman state_of(GPURTC_GLOBAL const struct tracking_end *end)
{
    GPURTC_GLOBAL const float *values = end->helix;
    gpurtc_helix helix = {values[0], values[1], values[2], values[3],
                          values[4], values[5], values[6]};
    gpurtc_kalman state;
    state.helix = helix;
    GPURTC_UNROLL
    for (int row = 0; row < GPURTC_PARAMETERS; row++) {
        GPURTC_UNROLL
        for (int column = 0; column <= row; column++)
            state.covariance[row][column] = state.covariance[column][row] =
                end->covariance[row * (row + 1) / 2 + column];
    }
    return state;
}

GPURTC_FUNCTION float bz_at(const struct joiner *joiner, const gpurtc_helix *helix)
{
    return field_at(joiner->fitter.setup, &joiner->fitter.event, helix->z).bz;
}

/* The centre of a helix's circle, times its curvature. */
GPURTC_FUNCTION gpurtc_residual scaled_centre(const gpurtc_helix *helix, float curvature)
{
    gpurtc_residual centre = {helix->x * curvature - helix->sin_phi,
                              helix->y * curvature + helix->cos_phi};
    return centre;
}

struct end_bin {
    uint32_t dip, azimuth;
};

/* The angle to the x-y plane, and the direction of the circle's centre. Neither has a sign. */
GPURTC_FUNCTION struct end_bin bin_of_end(const struct joiner *joiner, const gpurtc_helix *helix)
{
    gpurtc_residual centre = scaled_centre(helix, gpurtc_curvature(helix, bz_at(joiner, helix)));
    float azimuth = gpurtc_atan2(centre.z, centre.offset) + GPURTC_PI;
    struct end_bin bin = {
        bin_of(gpurtc_atan2(fabsf(helix->slope), 1.0f) * (2.0f * END_BINS / GPURTC_PI),
               END_BINS - 1u),
        bin_of(azimuth * (END_BINS / GPURTC_PI), 2u * END_BINS) % END_BINS};
    return bin;
}

/* Orders both the winner's own list and the gathered hits, which its two ends then share. */
GPURTC_FUNCTION void order_winner(struct joiner *joiner, uint32_t inner_end)
{
    GPURTC_GLOBAL struct tracking_candidate *winner = &joiner->winners[inner_end / 2u];
    struct fitter *fitter = &joiner->fitter;
    uint32_t first = gpurtc_atomic_add(&joiner->tally->counts.joining_hits, winner->hit_count);
    joiner->ends[inner_end].first_gathered = first;
    fitter->hits = &joiner->gathered[first];
    fitter->hit_count = 0;
    gather_hits(fitter, winner, false, 0);
    order_outwards(fitter);
    for (uint32_t k = 0; k < fitter->hit_count; k++)
        winner->hits[k] = fitter->hits[k].tag & HIT_MASK;
}

/* The errors are widened for what may lie between this piece and the next. */
GPURTC_FUNCTION void fit_end(struct joiner *joiner, uint32_t number)
{
    joiner->fitter.hits = &joiner->gathered[joiner->ends[number & ~1u].first_gathered];
    joiner->fitter.hit_count = joiner->winners[number / 2u].hit_count;
    const struct fitter *fitter = &joiner->fitter;
    bool is_outer = number % 2u != 0;
    struct helix_filter filter;
    filter.mass = fitter->setup->particle_mass;
    filter.run = run_of(is_outer ? 1.0f : -1.0f, 0.0f, false);
    run_filter(
        fitter, &filter,
        helix_from_hits(fitter, filter.run.direction, joiner->winners[number / 2u].q_over_pt),
        false);
    move_reference(&filter, GPURTC_PARAMETERS);

    gpurtc_kalman state;
    state.helix = filter.reference;
    GPURTC_UNROLL
    for (int row = 0; row < GPURTC_PARAMETERS; row++) {
        GPURTC_UNROLL
        for (int column = 0; column < GPURTC_PARAMETERS; column++)
            state.covariance[row][column] = factors_covariance(&filter.state, row, column);
    }
    gpurtc_kalman_scatter(&state,
                          gpurtc_scattering_variance(&state.helix, filter.mass, JOIN_MATERIAL));
    state.covariance[GPURTC_Q_OVER_PT][GPURTC_Q_OVER_PT] +=
        gpurtc_square(JOIN_MOMENTUM_SHARE * state.helix.q_over_pt);
    if (!is_outer)
        reverse(&state);

    GPURTC_GLOBAL struct tracking_end *end = &joiner->ends[number];
    store_end(&state, end);
    end->hit = fitter->hits[is_outer ? fitter->hit_count - 1u : 0u].tag & HIT_MASK;
    end->track_hits = 0;
    end->is_followed = 0;
    struct end_bin bin = bin_of_end(joiner, &state.helix);
    end->earlier_in_bin =
        gpurtc_atomic_exchange(&joiner->tally->last_end[bin.dip][bin.azimuth], number + 1u);
}

/* True if the helix turns back before it leaves the detector. */
GPURTC_FUNCTION bool curls(const struct joiner *joiner, const gpurtc_helix *helix, float curvature)
{
    gpurtc_residual centre = scaled_centre(helix, curvature);
    return radius_of(centre.offset, centre.z) + 1.0f <
           CURL_MARGIN * joiner->fitter.setup->outer_radius * fabsf(curvature);
}

/* The arc from one end on to the other's point, on the circle of the better measured. */
GPURTC_FUNCTION float arc_between(const struct joiner *joiner, const gpurtc_kalman *one,
                                  const gpurtc_kalman *other)
{
    bool is_better = one->covariance[GPURTC_Q_OVER_PT][GPURTC_Q_OVER_PT] <=
                     other->covariance[GPURTC_Q_OVER_PT][GPURTC_Q_OVER_PT];
    gpurtc_helix from = is_better ? one->helix : other->helix;
    gpurtc_helix to = is_better ? other->helix : one->helix;
    float curvature = gpurtc_curvature(&from, bz_at(joiner, &from));
    float arc = gpurtc_arc_to_point(&from, curvature, to.x, to.y);
    if (arc >= -MAX_OVERLAP_ARC)
        return arc;
    return curls(joiner, &from, curvature) ? arc + 2.0f * GPURTC_PI / fabsf(curvature)
                                           : GPURTC_NO_ARC;
}

GPURTC_FUNCTION void go_on(const struct joiner *joiner, gpurtc_kalman *state, float arc)
{
    float bz = bz_at(joiner, &state->helix);
    float limit = GPURTC_MAX_TURN / fabsf(gpurtc_curvature(&state->helix, bz));
    gpurtc_kalman_propagate(state, bz, gpurtc_clamp(arc, -limit, limit));
}

/* The log of the volume, in the five parameters, over which unrelated ends are spread at a place.
 * Two that come from the beam spot meet there in two of the five by nature. */
GPURTC_FUNCTION float log_volume(const struct joiner *joiner, const gpurtc_helix *helix,
                                 bool is_inside)
{
    const struct tracking_event *event = &joiner->fitter.event;
    float radius = joiner->fitter.setup->outer_radius;
    float area = 4.0f * radius * radius;
    if (is_inside) {
        float from_beam =
            radius_of(helix->x - event->beam_x, helix->y - event->beam_y) + JOIN_BEAM_WIDTH;
        area = fminf(area,
                     2.0f * from_beam * ROOT_TWO_PI *
                         (fabsf(helix->z - event->beam_z) + event->beam_sigma_z + JOIN_BEAM_WIDTH));
    }
    return gpurtc_log(area * 2.0f * GPURTC_PI * JOIN_SLOPE_RANGE * Q_OVER_PT_RANGE);
}

/* The log of how much likelier two ends are to be one particle's than to agree by chance. Both go
 * half way, and are compared there. */
GPURTC_FUNCTION float score_of_join(const struct joiner *joiner, uint32_t first, uint32_t second)
{
    gpurtc_kalman one = state_of(&joiner->ends[first]);
    gpurtc_kalman other = state_of(&joiner->ends[second]);
    float curvature = gpurtc_curvature(&one.helix, bz_at(joiner, &one.helix));
    float arc = arc_between(joiner, &one, &other);
    bool is_turn = first % 2u == second % 2u;
    bool is_possible =
        is_turn ? curls(joiner, &one.helix, curvature) : fabsf(arc * curvature) < MAX_STEP_TURN;
    if (arc > MAX_LENGTH || !is_possible)
        return -GPURTC_NO_ARC;
    go_on(joiner, &one, 0.5f * arc);
    curvature = gpurtc_curvature(&other.helix, bz_at(joiner, &other.helix));
    go_on(joiner, &other, 0.5f * arc);
    go_on(joiner, &other, gpurtc_arc_to_point(&other.helix, curvature, one.helix.x, one.helix.y));
    reverse(&other);

    const gpurtc_helix *a = &one.helix, *b = &other.helix;
    gpurtc_residual miss = gpurtc_residual_of(a, b->x, b->y, b->z);
    float turn = gpurtc_atan2(a->cos_phi * b->sin_phi - a->sin_phi * b->cos_phi,
                              a->cos_phi * b->cos_phi + a->sin_phi * b->sin_phi);
    float differences[GPURTC_PARAMETERS] = {miss.offset, miss.z, turn, b->slope - a->slope,
                                            b->q_over_pt - a->q_over_pt};
    /* Elimination leaves five independent differences. */
    float chi2 = 0.0f, log_determinant = 0.0f;
    float(*sum)[GPURTC_PARAMETERS] = one.covariance;
    GPURTC_UNROLL
    for (int row = 0; row < GPURTC_PARAMETERS; row++) {
        GPURTC_UNROLL
        for (int column = 0; column <= row; column++)
            sum[row][column] = (sum[row][column] + other.covariance[row][column]) *
                               (row == column ? 1.0f + JOIN_VARIANCE_MARGIN : 1.0f);
    }
    GPURTC_UNROLL
    for (int pivot = 0; pivot < GPURTC_PARAMETERS; pivot++) {
        float variance = fmaxf(sum[pivot][pivot], TINY_VARIANCE);
        chi2 += differences[pivot] * differences[pivot] / variance;
        log_determinant += gpurtc_log(variance);
        GPURTC_UNROLL
        for (int row = pivot + 1; row < GPURTC_PARAMETERS; row++) {
            float share = sum[row][pivot] / variance;
            differences[row] -= share * differences[pivot];
            GPURTC_UNROLL
            for (int column = pivot + 1; column <= row; column++)
                sum[row][column] -= share * sum[column][pivot];
        }
    }
    if (!is_within(chi2, 1e30f))
        return -GPURTC_NO_ARC;
    return -0.5f * (JOIN_DEGREES + GPURTC_PARAMETERS) * gpurtc_log(1.0f + chi2 / JOIN_DEGREES) -
           0.5f * (log_determinant + GPURTC_PARAMETERS * LOG_TWO_PI) +
           log_volume(joiner, a, is_turn && first % 2u == 0) - gpurtc_log((float)joiner->end_count);
}

/* Facing ends have opposite slopes and charges. */
GPURTC_FUNCTION bool may_face(GPURTC_GLOBAL const struct tracking_end *one,
                              GPURTC_GLOBAL const struct tracking_end *other)
{
    bool has_slope = gpurtc_square(one->helix[5] + other->helix[5]) <
                     gpurtc_square(JOIN_SIGMAS) * (one->covariance[9] + other->covariance[9]);
    bool has_momentum = gpurtc_square(one->helix[6] + other->helix[6]) <
                        gpurtc_square(JOIN_SIGMAS) * (one->covariance[14] + other->covariance[14]);
    return has_slope & has_momentum;
}

/* Ends are compared in the order of their hits, so that both get the same score. */
GPURTC_FUNCTION void match_end(const struct joiner *joiner, uint32_t own)
{
    GPURTC_GLOBAL struct tracking_end *ends = joiner->ends;
    gpurtc_helix helix = state_of(&ends[own]).helix;
    struct end_bin bin = bin_of_end(joiner, &helix);
    uint32_t best = NO_END;
    float best_score = JOIN_SCORE;
    for (uint32_t near = 0; near < 9u; near++) {
        uint32_t dip = bin.dip + near / 3u - 1u;
        uint32_t azimuth = (bin.azimuth + near % 3u + END_BINS - 1u) % END_BINS;
        uint32_t next = dip < END_BINS ? joiner->tally->last_end[dip][azimuth] - 1u : NO_END;
        while (next != NO_END) {
            uint32_t other = next;
            next = ends[other].earlier_in_bin - 1u;
            if (!may_face(&ends[own], &ends[other]) || other / 2u == own / 2u)
                continue;
            bool is_first = ends[own].hit < ends[other].hit;
            float score = score_of_join(joiner, is_first ? own : other, is_first ? other : own);
            if (score > best_score ||
                (score == best_score && best != NO_END && ends[other].hit < ends[best].hit)) {
                best_score = score;
                best = other;
            }
        }
    }
    ends[own].best_match = best + 1u;
}

/* Of a chain's two free ends, a particle began at an inner one, and nearer the beam spot in z. */
GPURTC_FUNCTION bool is_earlier(const struct joiner *joiner, uint32_t one, uint32_t other)
{
    if (one % 2u != other % 2u)
        return one % 2u == 0;
    GPURTC_GLOBAL const struct tracking_end *ends = joiner->ends;
    float distance = fabsf(ends[one].helix[2] - joiner->fitter.event.beam_z);
    float others = fabsf(ends[other].helix[2] - joiner->fitter.event.beam_z);
    return distance != others ? distance < others : ends[one].hit < ends[other].hit;
}

/* Pieces past the limit on a track's hits stay tracks of their own. */
GPURTC_FUNCTION void follow_chain(const struct joiner *joiner, uint32_t start)
{
    GPURTC_GLOBAL struct tracking_end *ends = joiner->ends;
    if (joined_end(ends, start) != NO_END)
        return;
    uint32_t finish = start ^ 1u;
    while (joined_end(ends, finish) != NO_END)
        finish = joined_end(ends, finish) ^ 1u;
    if (!is_earlier(joiner, start, finish))
        return;
    uint32_t hits = joiner->winners[start / 2u].hit_count;
    for (uint32_t next = joined_end(ends, start ^ 1u);
         next != NO_END && hits + joiner->winners[next / 2u].hit_count <= MAX_TRACK_HITS;
         next = joined_end(ends, next ^ 1u)) {
        hits += joiner->winners[next / 2u].hit_count;
        ends[next & ~1u].is_followed = 1;
    }
    ends[start].track_hits = hits;
}

/* One thread an end. It does nothing unless the detector has rows. `gathered` is scratch. */
GPURTC_KERNEL void join_pieces(INPUT(struct tracking_setup) setup_in_memory,
                               INPUT(struct tracking_event) event, INPUT(float) input,
                               INPUT(struct tracking_field_node) field,
                               GPURTC_GLOBAL struct tracking_tally *tally,
                               GPURTC_GLOBAL struct tracking_candidate *winners,
                               GPURTC_GLOBAL struct tracking_end *ends,
                               GPURTC_GLOBAL struct tracking_hit *gathered, uint32_t round)
{
#ifdef TRACKING_ROWS
    struct joiner joiner = {{CHOOSE_SETUP(setup_in_memory), *event, input, field, 0, 0, 0},
                            winners,
                            ends,
                            tally,
                            gathered,
                            2u * stored_winners(event, tally)};
    struct turns turns = spaced_turns(joiner.end_count, event->most_spacing);
    for (uint32_t end = turns.first; end < joiner.end_count; end += turns.step) {
        if (round == 0 && end % 2u == 0) {
            order_winner(&joiner, end);
        } else if (round == 1u) {
            fit_end(&joiner, end);
        } else if (round == 2u) {
            match_end(&joiner, end);
        } else if (round == 3u) {
            follow_chain(&joiner, end);
        }
    }
#endif
}
