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
    for (uint32_t k = 0; k < track->hit_count; k++)
        lead = lesser(lead, track->hits[k]);
    return lead;
}

/* One thread a track. */
GPURTC_KERNEL void mark_leads(INPUT(struct tracking_event) event,
                              INPUT(struct tracking_tally) tally,
                              INPUT(struct tracking_candidate) winners,
                              OUTPUT(struct tracking_leads) leads)
{
    uint32_t count = stored_tracks(event, tally);
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        uint32_t lead = lead_of(&winners[i]);
        gpurtc_atomic_or(&leads[lead / 32u].mask, 1u << lead % 32u);
        gpurtc_atomic_add(&leads[lead / 32u].hits, winners[i].hit_count);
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

GPURTC_FUNCTION uint32_t layer_of(const struct fitter *fitter, uint32_t hit)
{
    uint32_t given =
        gpurtc_float_to_bits(input_value(fitter->input, &fitter->event, INPUT_LAYER, hit));
    return fitter->setup->sorted_layer[given];
}

/* Sorts by the distance along the line from the hit nearest the beam to the farthest. */
GPURTC_FUNCTION void order_hits(const struct fitter *fitter,
                                GPURTC_GLOBAL const struct tracking_candidate *track,
                                uint32_t *hits)
{
    struct tracking_hit nearest = input_hit(fitter->input, &fitter->event, track->hits[0]);
    struct tracking_hit farthest = nearest;
    for (uint32_t k = 1; k < track->hit_count; k++) {
        struct tracking_hit hit = input_hit(fitter->input, &fitter->event, track->hits[k]);
        float radius = radius_of(hit.x, hit.y);
        nearest = radius < radius_of(nearest.x, nearest.y) ? hit : nearest;
        farthest = radius > radius_of(farthest.x, farthest.y) ? hit : farthest;
    }
    float ways[MAX_TRACK_HITS];
    for (uint32_t k = 0; k < track->hit_count; k++) {
        struct tracking_hit hit = input_hit(fitter->input, &fitter->event, track->hits[k]);
        float way = hit.x * (farthest.x - nearest.x) + hit.y * (farthest.y - nearest.y) +
                    hit.z * (farthest.z - nearest.z);
        uint32_t place = k;
        for (; place > 0 && ways[place - 1u] > way; place--) {
            ways[place] = ways[place - 1u];
            hits[place] = hits[place - 1u];
        }
        ways[place] = way;
        hits[place] = hit.tag;
    }
}

/* At the outermost hit, heading from the last hit of the layer before. */
GPURTC_FUNCTION void start_fit(const struct fitter *fitter, const uint32_t *hits, uint32_t count,
                               float q_over_pt, gpurtc_kalman *state, float *bz)
{
    uint32_t before = count - 2u;
    while (before > 0 && layer_of(fitter, hits[before]) == layer_of(fitter, hits[count - 1u]))
        before--;
    struct tracking_hit last = input_hit(fitter->input, &fitter->event, hits[count - 1u]);
    struct tracking_hit earlier = input_hit(fitter->input, &fitter->event, hits[before]);
    *bz = field_at(fitter->setup, &fitter->event, 0.5f * (last.z + earlier.z)).bz;
    state->helix = helix_between(last, earlier, GPURTC_BEND * *bz * q_over_pt, -1.0f);
    state->helix.q_over_pt = q_over_pt;
    float secant = sqrtf(1.0f + gpurtc_square(state->helix.slope));
    float sigmas[GPURTC_PARAMETERS] = {FIT_SIGMA_POSITION, FIT_SIGMA_POSITION * secant,
                                       FIT_SIGMA_ANGLE, FIT_SIGMA_ANGLE * secant,
                                       FIT_SIGMA_Q_OVER_PT + FIT_MOMENTUM_SHARE * fabsf(q_over_pt)};
    gpurtc_kalman_reset(state, sigmas);
}

GPURTC_FUNCTION void travel_to(const struct fitter *fitter, gpurtc_kalman *state, float x, float y,
                               float z, float *bz)
{
    struct field field = field_at(fitter->setup, &fitter->event, 0.5f * (state->helix.z + z));
    float curvature = gpurtc_curvature(&state->helix, field.bz);
    float limit = GPURTC_MAX_TURN / fabsf(curvature);
    float arc = gpurtc_arc_to_point(&state->helix, curvature, x, y);
    travel(fitter->setup, &fitter->event, state, gpurtc_clamp(arc, -limit, limit), bz);
}

/* Material acts once a layer, at its innermost hit, and on the momentum that the search found,
 * since the fit's own is rough over the first hits. Returns the chi-square. */
GPURTC_FUNCTION float fit_inwards(const struct fitter *fitter, const uint32_t *hits, uint32_t count,
                                  float q_over_pt, gpurtc_kalman *state)
{
    float mass = fitter->setup->particle_mass;
    float bz;
    start_fit(fitter, hits, count, q_over_pt, state, &bz);
    float chi2 = 0.0f;
    for (uint32_t k = count; k-- > 0;) {
        struct tracking_hit hit = input_hit(fitter->input, &fitter->event, hits[k]);
        uint32_t layer_index = layer_of(fitter, hit.tag);
        layer_pointer layer = &fitter->setup->layers[layer_index];
        travel_to(fitter, state, hit.x, hit.y, hit.z, &bz);
        gpurtc_heading heading = gpurtc_heading_of(&state->helix);
        struct resolution resolution = resolution_of(fitter->input, &fitter->event, layer, hit.tag);
        chi2 += gpurtc_kalman_update(state, gpurtc_residual_of(&state->helix, hit.x, hit.y, hit.z),
                                     errors_on(layer, heading, state->helix.slope, resolution));
        if (k > 0 && layer_of(fitter, hits[k - 1u]) == layer_index)
            continue;
        gpurtc_helix known = state->helix;
        known.q_over_pt = q_over_pt;
        float thickness = thickness_crossed(layer, heading, known.slope);
        gpurtc_kalman_scatter(state, gpurtc_scattering_variance(&known, mass, thickness));
        gpurtc_helix_lose_energy(&state->helix, mass, -fitter->setup->energy_loss * thickness);
    }
    float back = radius_of(state->helix.x, state->helix.y) * state->helix.slope;
    travel_to(fitter, state, fitter->event.beam_x, fitter->event.beam_y, state->helix.z - back,
              &bz);
    return chi2;
}

/* Changes the last two parameters from the slope and q/pT to theta and q/p. */
GPURTC_FUNCTION void write_parameters(const struct fitter *fitter, gpurtc_kalman *state,
                                      GPURTC_GLOBAL struct tracking_track *track)
{
    const gpurtc_helix *helix = &state->helix;
    float sine2 = 1.0f / (1.0f + helix->slope * helix->slope);
    float sine = sqrtf(sine2);
    track->d0 = -gpurtc_residual_of(helix, fitter->event.beam_x, fitter->event.beam_y, 0.0f).offset;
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
                              INPUT(struct tracking_candidate) winners, INPUT(uint32_t) owners,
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
            first_hit += winners[owners[earlier_lead] - 1u].hit_count;
            number++;
        }

        uint32_t hits[MAX_TRACK_HITS];
        order_hits(&fitter, winner, hits);
        for (uint32_t k = 0; k < winner->hit_count; k++) {
            track_hits[first_hit + k] = hits[k];
            track_of_hit[hits[k]] = number + 1u;
        }
        gpurtc_kalman state;
        GPURTC_GLOBAL struct tracking_track *track = &tracks[number];
        track->chi2 = fit_inwards(&fitter, hits, winner->hit_count, winner->q_over_pt, &state);
        track->ndf = 2u * winner->hit_count - GPURTC_PARAMETERS;
        track->pass = winner->pass;
        track->first_hit = first_hit;
        track->hit_count = winner->hit_count;
        write_parameters(&fitter, &state, track);
    }
}
