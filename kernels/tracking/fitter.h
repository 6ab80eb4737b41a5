/* A track's hits, put in order for its fit, and the choice of those that the fit leaves out. */
#ifndef TRACKING_FITTER_H
#define TRACKING_FITTER_H

#include "factors.h"
#include "field.h"

/* Marks in the spare bits of a gathered hit's tag. */
#define OUTLIER_MARK (1u << HIT_BITS)
#define CLEAR_MARK (2u << HIT_BITS) /* no layer lies between this hit and the one before */

struct fitter {
    setup_pointer setup;
    struct tracking_event event;
    GPURTC_GLOBAL const float *input;
    nodes_pointer field;

    /* Of the track in hand, for each hit. */
    uint32_t hit_count;
    GPURTC_GLOBAL struct tracking_hit *hits;
    GPURTC_GLOBAL float *strains; /* on the way in; 0 if no run takes notes */
};

GPURTC_FUNCTION uint32_t stored_winners(GPURTC_GLOBAL const struct tracking_event *event,
                                        GPURTC_GLOBAL const struct tracking_tally *tally)
{
    return lesser(tally->counts.winners, event->track_capacity);
}

GPURTC_FUNCTION struct tracking_hit hit_at(const struct fitter *fitter, uint32_t place)
{
    return fitter->hits[place];
}

#define GATHER_BATCH 4u

/* Appends a winner's hits, with `mark`. Several are read at once, so that their loads overlap. */
GPURTC_FUNCTION void gather_hits(struct fitter *fitter,
                                 GPURTC_GLOBAL const struct tracking_candidate *winner,
                                 bool is_reversed, uint32_t mark)
{
    uint32_t count = winner->hit_count;
    for (uint32_t first = 0; first < count; first += GATHER_BATCH) {
        struct tracking_hit hits[GATHER_BATCH];
        GPURTC_UNROLL
        for (uint32_t k = 0; k < GATHER_BATCH; k++) {
            uint32_t step = lesser(first + k, count - 1u);
            hits[k] = layered_hit(fitter->setup, fitter->input, &fitter->event,
                                  winner->hits[is_reversed ? count - 1u - step : step]);
            hits[k].tag |= mark;
        }
        GPURTC_UNROLL
        for (uint32_t k = 0; k < GATHER_BATCH; k++)
            fitter->hits[fitter->hit_count + lesser(first + k, count - 1u)] = hits[k];
    }
    fitter->hit_count += count;
}

/* The place of the hit that a run in `direction`, 1 or -1, meets after `step` others. */
GPURTC_FUNCTION uint32_t place_of(const struct fitter *fitter, float direction, uint32_t step)
{
    return direction > 0.0f ? step : fitter->hit_count - 1u - step;
}

GPURTC_FUNCTION bool share_layer(struct tracking_hit a, struct tracking_hit b)
{
    return a.tag >> TAG_SHIFT == b.tag >> TAG_SHIFT;
}

GPURTC_FUNCTION float distance_along(const float *line, struct tracking_hit hit)
{
    return hit.x * line[0] + hit.y * line[1] + hit.z * line[2];
}

/* Sorts the hits by their distance along a line. They come nearly sorted, one way or the other. */
GPURTC_FUNCTION void order_along(const struct fitter *fitter, const float *line)
{
    GPURTC_GLOBAL struct tracking_hit *hits = fitter->hits;
    uint32_t count = fitter->hit_count;
    uint32_t early = count / 3u;
    if (distance_along(line, hits[early]) > distance_along(line, hits[early + 1u])) {
        for (uint32_t k = 0; k < count / 2u; k++) {
            struct tracking_hit hit = hits[k];
            hits[k] = hits[count - 1u - k];
            hits[count - 1u - k] = hit;
        }
    }
    float farthest = distance_along(line, hits[0]);
    for (uint32_t k = 1; k < count; k++) {
        struct tracking_hit hit = hits[k];
        float distance = distance_along(line, hit);
        if (distance >= farthest) {
            farthest = distance;
            continue;
        }
        uint32_t place = k;
        GPURTC_NO_UNROLL
        for (; place > 0 && distance < distance_along(line, hits[place - 1u]); place--)
            hits[place] = hits[place - 1u];
        hits[place] = hit;
    }
}

/* From the hit nearest the beam towards the farthest. */
GPURTC_FUNCTION void order_outwards(const struct fitter *fitter)
{
    struct tracking_hit nearest = hit_at(fitter, 0);
    struct tracking_hit farthest = nearest;
    for (uint32_t k = 1; k < fitter->hit_count; k++) {
        struct tracking_hit hit = hit_at(fitter, k);
        float radius = radius_of(hit.x, hit.y);
        if (radius < radius_of(nearest.x, nearest.y))
            nearest = hit;
        if (radius > radius_of(farthest.x, farthest.y))
            farthest = hit;
    }
    float line[3] = {farthest.x - nearest.x, farthest.y - nearest.y, farthest.z - nearest.z};
    order_along(fitter, line);
}

/* ---- Outliers ----
 *
 * A hit's "strain" is what it adds to a filter's chi-square. A wrong hit strains a filter that runs
 * either way, and the hits after it strain only the one that has been misled. So a strained fit is
 * run back outwards, "sifting", and leaves out the hits that strain both. A run's first hits meet
 * no full prediction, so they cannot clear a hit; their strains are kept negative. */

/* The sums of one run of a filter over the hits. */
struct run {
    float direction;  /* 1 with the flight, -1 against it */
    float cut;        /* on a hit's chi-square if this run sifts, else 0 */
    bool takes_notes; /* of strains and clear ways, for later runs; only on the way in */
    uint32_t hits, outliers;
    float chi2, last_chi2;
    float calm_chi2;   /* with each strain capped */
    float excess_chi2; /* of the strains over the usual */
    float score;       /* the log of the hits' likelihood */
};

GPURTC_FUNCTION struct run run_of(float direction, float cut, bool takes_notes)
{
    struct run run = {direction, cut, takes_notes, 0, 0, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    return run;
}

/* The cut for sifting after this run, or 0 if no hit is worth it. */
GPURTC_FUNCTION float sifting_cut(const struct run *run)
{
    if (run->hits < MIN_SIFTED_HITS)
        return 0.0f;
    float ndf = 2.0f * (float)run->hits - GPURTC_PARAMETERS;
    float scale = fmaxf((run->calm_chi2 + MAX_CALM_CHI2) / (ndf + OUTLIER_SCALE_DEGREES), 1.0f);
    return run->excess_chi2 > SIFTING_EXCESS * scale ? OUTLIER_CHI2 * scale : 0.0f;
}

GPURTC_FUNCTION bool is_sifted_out(const struct fitter *fitter, const struct run *run,
                                   uint32_t place, float outwards)
{
    float inwards = fitter->strains[place];
    float least = OUTLIER_LEAST_SHARE * run->cut;
    bool is_cleared =
        (inwards >= 0.0f && inwards < least) || (outwards >= 0.0f && outwards < least);
    bool has_room = (run->outliers + 1u) * HITS_PER_OUTLIER <= fitter->hit_count;
    if (is_cleared || !has_room || !(fabsf(inwards) + fabsf(outwards) > run->cut))
        return false;
    /* With only one run to go by, it must be the first hit that strained it. */
    if (outwards >= 0.0f)
        return inwards >= 0.0f || run->last_chi2 < 2.0f * least;
    return inwards >= 0.0f && fabsf(fitter->strains[place + 1u]) < least;
}

/* Offers the hit at `place`, which measures `first` and `second`, to a filter. `is_predicted` says
 * whether the hits so far have fixed the track. True if the hit was taken. */
GPURTC_FUNCTION bool offer_hit(const struct fitter *fitter, struct run *run, struct factors *state,
                               uint32_t place, float first, float second, struct error_axes axes,
                               bool is_predicted)
{
    if (fitter->hits[place].tag & OUTLIER_MARK)
        return false;
    struct factors updated = *state;
    struct innovation innovation = factors_update(&updated, first, second, axes);
    float strain = is_predicted ? innovation.chi2 : -innovation.chi2 - TINY_VARIANCE;
    if (run->cut > 0.0f && is_sifted_out(fitter, run, place, strain)) {
        fitter->hits[place].tag |= OUTLIER_MARK;
        run->outliers++;
        return false;
    }
    if (run->takes_notes)
        fitter->strains[place] = strain;
    *state = updated;
    run->hits++;
    run->chi2 += innovation.chi2;
    run->last_chi2 = innovation.chi2;
    run->calm_chi2 += fminf(innovation.chi2, MAX_CALM_CHI2);
    run->excess_chi2 += fmaxf(innovation.chi2 - USUAL_CHI2, 0.0f) - MEAN_EXCESS;
    run->score -= 0.5f * innovation.chi2 + gpurtc_log(innovation.area + TINY_VARIANCE);
    return true;
}

/* Writes the run's chi-square. `parameters` is the number that the hits measure. */
GPURTC_FUNCTION uint32_t write_chi2(const struct run *run, uint32_t parameters,
                                    GPURTC_GLOBAL struct tracking_track *track)
{
    track->chi2 = run->chi2;
    track->ndf = 2u * run->hits - parameters;
    if (!is_within(run->chi2, 1e30f))
        return FIT_FAILED;
    return run->chi2 > POOR_CHI2 * (float)track->ndf ? FIT_POOR : FIT_GOOD;
}

#endif
