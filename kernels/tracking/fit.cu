/* Numbers the tracks, fits each from its outermost hit to the beam line, and writes the results. */
#include <gpurtc/block.h>

#include "walk.h"

GPURTC_FUNCTION uint32_t stored_tracks(GPURTC_GLOBAL const struct tracking_event *event,
                                       GPURTC_GLOBAL const struct tracking_tally *tally)
{
    return lesser(tally->counts.tracks, event->track_capacity);
}

GPURTC_FUNCTION uint32_t lead_of(GPURTC_GLOBAL const struct tracking_candidate *track)
{
    uint32_t lead = NO_HIT;
    GPURTC_UNROLL
    for (uint32_t k = 0; k < MAX_TRACK_HITS; k++)
        lead = lesser(lead, track->hits[k]);
    return lead;
}

/* One thread a track. `ranks` gets the length of the track that a hit leads. */
GPURTC_KERNEL void mark_leads(INPUT(struct tracking_event) event,
                              INPUT(struct tracking_tally) tally,
                              INPUT(struct tracking_candidate) winners,
                              OUTPUT(struct tracking_leads) leads, OUTPUT(uint32_t) ranks)
{
    uint32_t count = stored_tracks(event, tally);
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        uint32_t lead = lead_of(&winners[i]);
        gpurtc_atomic_or(&leads[lead / 32u].mask, 1u << lead % 32u);
        gpurtc_atomic_add(&leads[lead / 32u].hits, winners[i].hit_count);
        ranks[lead] = winners[i].hit_count;
    }
}

/* One block. Tracks are summed in the high half of a word and their hits in the low. */
GPURTC_KERNEL void number_tracks(INPUT(struct tracking_event) event,
                                 OUTPUT(struct tracking_leads) leads)
{
    GPURTC_SHARED uint64_t scratch[GPURTC_MAX_BLOCK_SIZE];
    struct span share = share_of((event->hit_count + 31u) / 32u);
    uint64_t mine = 0;
    for (uint32_t i = share.begin; i < share.end; i++)
        mine += (uint64_t)gpurtc_count_bits(leads[i].mask) << 32 | leads[i].hits;
    uint64_t total;
    uint64_t before = gpurtc_block_scan_u64(mine, scratch, &total);
    for (uint32_t i = share.begin; i < share.end; i++) {
        uint64_t own = (uint64_t)gpurtc_count_bits(leads[i].mask) << 32 | leads[i].hits;
        leads[i].tracks = (uint32_t)(before >> 32);
        leads[i].hits = (uint32_t)before;
        before += own;
    }
}

struct fitter {
    setup_pointer setup;
    struct tracking_event event;
    GPURTC_GLOBAL const float *input;
};

/* Tagged with its layer too. */
GPURTC_FUNCTION struct tracking_hit read_hit(const struct fitter *fitter, uint32_t index)
{
    struct tracking_hit hit = input_hit(fitter->input, &fitter->event, index);
    float given = input_value(fitter->input, &fitter->event, INPUT_LAYER, index);
    hit.tag |= fitter->setup->sorted_layer[gpurtc_float_to_bits(given) % MAX_LAYERS] << TAG_SHIFT;
    return hit;
}

GPURTC_FUNCTION bool share_layer(struct tracking_hit a, struct tracking_hit b)
{
    return a.tag >> TAG_SHIFT == b.tag >> TAG_SHIFT;
}

/* Sorts by the distance along the line from the hit nearest the beam to the farthest. */
GPURTC_FUNCTION void order_hits(struct tracking_hit *hits, uint32_t count)
{
    struct tracking_hit nearest = hits[0];
    struct tracking_hit farthest = nearest;
    for (uint32_t k = 1; k < count; k++) {
        float radius = radius_of(hits[k].x, hits[k].y);
        if (radius < radius_of(nearest.x, nearest.y))
            nearest = hits[k];
        if (radius > radius_of(farthest.x, farthest.y))
            farthest = hits[k];
    }
    float x = farthest.x - nearest.x;
    float y = farthest.y - nearest.y;
    float z = farthest.z - nearest.z;
    for (uint32_t k = 1; k < count; k++) {
        struct tracking_hit hit = hits[k];
        uint32_t place = k;
        for (; place > 0; place--) {
            struct tracking_hit before = hits[place - 1u];
            if ((hit.x - before.x) * x + (hit.y - before.y) * y + (hit.z - before.z) * z >= 0.0f)
                break;
            hits[place] = before;
        }
        hits[place] = hit;
    }
}

/* Starts at the outermost hit, heading from the last hit of the layer before. The errors are a
 * fixed multiple of what is known already: wide enough to carry no weight, and no wider, because
 * the filter's subtractions lose that multiple squared in precision. */
GPURTC_FUNCTION void start_fit(const struct fitter *fitter, const struct tracking_hit *hits,
                               GPURTC_GLOBAL const struct tracking_candidate *track,
                               gpurtc_kalman *state)
{
    struct tracking_hit last = hits[track->hit_count - 1u];
    uint32_t before = track->hit_count - 2u;
    while (before > 0 && share_layer(hits[before], last))
        before--;
    struct tracking_hit earlier = hits[before];
    float bend =
        GPURTC_BEND * field_at(fitter->setup, &fitter->event, 0.5f * (last.z + earlier.z)).bz;
    gpurtc_helix *helix = &state->helix;
    *helix = helix_between(last, earlier, bend * track->q_over_pt, -1.0f);
    helix->q_over_pt = track->q_over_pt;

    layer_pointer layer = &fitter->setup->layers[last.tag >> TAG_SHIFT];
    gpurtc_errors errors =
        errors_on(layer, gpurtc_heading_of(helix), helix->slope,
                  resolution_of(fitter->input, &fitter->event, layer, last.tag & HIT_MASK));
    float gap2 = gpurtc_square(last.x - earlier.x) + gpurtc_square(last.y - earlier.y) + 1e-6f;
    float secant2 = 1.0f + helix->slope * helix->slope;
    float kink =
        secant2 * gpurtc_scattering_variance(helix, fitter->setup->particle_mass, layer->material);
    float momentum = fabsf(track->q_over_pt_variance);
    float turn = momentum * bend * bend * gap2;
    float sigmas[GPURTC_PARAMETERS] = {
        FIT_WIDENING * sqrtf(errors.offset), FIT_WIDENING * sqrtf(errors.z),
        FIT_WIDENING * sqrtf(errors.offset / gap2 + kink + turn),
        FIT_WIDENING * sqrtf(errors.z / gap2 + kink * secant2), FIT_WIDENING * sqrtf(momentum)};
    gpurtc_kalman_reset(state, sigmas);
}

/* Returns the curvature on the way. */
GPURTC_FUNCTION float travel_to(const struct fitter *fitter, gpurtc_kalman *state, float x, float y,
                                float z)
{
    struct field field = field_at(fitter->setup, &fitter->event, 0.5f * (state->helix.z + z));
    float curvature = gpurtc_curvature(&state->helix, field.bz);
    float limit = GPURTC_MAX_TURN / fabsf(curvature);
    float arc = gpurtc_arc_to_point(&state->helix, curvature, x, y);
    travel(fitter->setup, &fitter->event, state, gpurtc_clamp(arc, -limit, limit));
    return curvature;
}

/* Material acts once a layer, at its innermost hit, and on the momentum that the search found,
 * since the fit's own is rough over the first hits. Returns the chi-square. */
GPURTC_FUNCTION float fit_inwards(const struct fitter *fitter, const struct tracking_hit *hits,
                                  GPURTC_GLOBAL const struct tracking_candidate *track,
                                  gpurtc_kalman *state)
{
    float mass = fitter->setup->particle_mass;
    start_fit(fitter, hits, track, state);
    gpurtc_helix known = state->helix;
    float chi2 = 0.0f;
    for (uint32_t k = track->hit_count; k-- > 0;) {
        struct tracking_hit hit = hits[k];
        layer_pointer layer = &fitter->setup->layers[hit.tag >> TAG_SHIFT];
        travel_to(fitter, state, hit.x, hit.y, hit.z);
        gpurtc_heading heading = gpurtc_heading_of(&state->helix);
        struct resolution resolution =
            resolution_of(fitter->input, &fitter->event, layer, hit.tag & HIT_MASK);
        chi2 += gpurtc_kalman_update(state, gpurtc_residual_of(&state->helix, hit.x, hit.y, hit.z),
                                     errors_on(layer, heading, state->helix.slope, resolution));
        if (k > 0 && share_layer(hits[k - 1u], hit))
            continue;
        known.slope = state->helix.slope;
        float thickness = thickness_crossed(layer, heading, known.slope);
        gpurtc_kalman_scatter(state, gpurtc_scattering_variance(&known, mass, thickness));
        float before = known.q_over_pt;
        gpurtc_helix_lose_energy(&known, mass, -fitter->setup->energy_loss * thickness);
        state->helix.q_over_pt += known.q_over_pt - before;
    }
    return chi2;
}

/* A neighbouring helix, turned a little, is closest to the beam line a little further along. */
GPURTC_FUNCTION float go_to_perigee(const struct fitter *fitter, gpurtc_kalman *state)
{
    const struct tracking_event *event = &fitter->event;
    const gpurtc_helix *helix = &state->helix;
    float z0 = helix->z - radius_of(helix->x, helix->y) * helix->slope;
    float curvature = travel_to(fitter, state, event->beam_x, event->beam_y, z0);
    float d0 = -gpurtc_residual_of(helix, event->beam_x, event->beam_y, 0.0f).offset;
    float phi_scale = 1.0f / fmaxf(1.0f + curvature * d0, 1e-3f);
    float z_per_phi = -helix->slope * d0 * phi_scale;
    float(*c)[GPURTC_PARAMETERS] = state->covariance;
    GPURTC_UNROLL
    for (int i = 0; i < GPURTC_PARAMETERS; i++) {
        c[GPURTC_Z][i] += z_per_phi * c[GPURTC_PHI][i];
        c[GPURTC_PHI][i] *= phi_scale;
    }
    GPURTC_UNROLL
    for (int i = 0; i < GPURTC_PARAMETERS; i++) {
        c[i][GPURTC_Z] += z_per_phi * c[i][GPURTC_PHI];
        c[i][GPURTC_PHI] *= phi_scale;
    }
    return d0;
}

/* Changes the last two parameters from the slope and q/pT to theta and q/p. */
GPURTC_FUNCTION void write_parameters(gpurtc_kalman *state,
                                      GPURTC_GLOBAL struct tracking_track *track)
{
    const gpurtc_helix *helix = &state->helix;
    float sine2 = 1.0f / (1.0f + helix->slope * helix->slope);
    float sine = sqrtf(sine2);
    track->z0 = helix->z;
    track->phi = gpurtc_atan2(helix->sin_phi, helix->cos_phi);
    track->theta = gpurtc_atan2(1.0f, helix->slope);
    track->q_over_p = helix->q_over_pt * sine;

    float(*c)[GPURTC_PARAMETERS] = state->covariance;
    float per_slope = -helix->q_over_pt * helix->slope * sine * sine2;
    GPURTC_UNROLL
    for (int i = 0; i < GPURTC_PARAMETERS; i++) {
        c[GPURTC_Q_OVER_PT][i] = sine * c[GPURTC_Q_OVER_PT][i] + per_slope * c[GPURTC_SLOPE][i];
        c[GPURTC_SLOPE][i] *= -sine2;
    }
    GPURTC_UNROLL
    for (int row = 0; row < GPURTC_PARAMETERS; row++) {
        c[row][GPURTC_Q_OVER_PT] =
            sine * c[row][GPURTC_Q_OVER_PT] + per_slope * c[row][GPURTC_SLOPE];
        c[row][GPURTC_SLOPE] *= -sine2;
        GPURTC_UNROLL
        for (int column = 0; column <= row; column++)
            track->covariance[row * (row + 1) / 2 + column] = c[row][column];
    }
}

/* One thread a track. `track_of_hit` must be zero. */
GPURTC_KERNEL void fit_tracks(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event, INPUT(float) input,
                              INPUT(struct tracking_tally) tally,
                              INPUT(struct tracking_candidate) winners, INPUT(uint32_t) ranks,
                              INPUT(struct tracking_leads) leads,
                              OUTPUT(struct tracking_track) tracks, OUTPUT(uint32_t) track_hits,
                              OUTPUT(uint32_t) track_of_hit)
{
    struct fitter fitter = {CHOOSE_SETUP(setup_in_memory), *event, input};
    uint32_t count = stored_tracks(event, tally);
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        GPURTC_GLOBAL const struct tracking_candidate *winner = &winners[i];
        uint32_t lead = lead_of(winner);
        struct tracking_leads group = leads[lead / 32u];
        uint32_t number = group.tracks;
        uint32_t first_hit = group.hits;
        for (uint32_t rest = group.mask & ((1u << lead % 32u) - 1u); rest != 0; rest &= rest - 1u) {
            uint32_t earlier_lead = lead / 32u * 32u + gpurtc_count_bits((rest - 1u) & ~rest);
            first_hit += ranks[earlier_lead];
            number++;
        }

        struct tracking_hit hits[MAX_TRACK_HITS];
        for (uint32_t k = 0; k < winner->hit_count; k++)
            hits[k] = read_hit(&fitter, winner->hits[k]);
        order_hits(hits, winner->hit_count);
        for (uint32_t k = 0; k < winner->hit_count; k++) {
            track_hits[first_hit + k] = hits[k].tag & HIT_MASK;
            track_of_hit[hits[k].tag & HIT_MASK] = number + 1u;
        }
        gpurtc_kalman state;
        GPURTC_GLOBAL struct tracking_track *track = &tracks[number];
        track->chi2 = fit_inwards(&fitter, hits, winner, &state);
        track->ndf = 2u * winner->hit_count - GPURTC_PARAMETERS;
        track->pass = winner->pass;
        track->first_hit = first_hit;
        track->hit_count = winner->hit_count;
        track->d0 = go_to_perigee(&fitter, &state);
        write_parameters(&state, track);
    }
}
