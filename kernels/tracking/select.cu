/* Shares the hits out among a pass's candidates, best first, in rounds.
 *
 * A candidate with the highest bid on all of its hits becomes a track. The others give up the hits
 * that tracks now own, and bid again if enough is left of them. */
#include "bids.h"

GPURTC_FUNCTION uint32_t stored_candidates(GPURTC_GLOBAL const struct tracking_event *event,
                                           GPURTC_GLOBAL const struct tracking_tally *tally,
                                           uint32_t pass)
{
    return lesser(tally->counts.candidates[pass], event->candidate_capacity);
}

/* The loops over hits run to the full length, unrolled, so that their loads overlap. */
GPURTC_FUNCTION void read_hits(GPURTC_GLOBAL const struct tracking_candidate *candidate,
                               uint32_t count, uint32_t *hits)
{
    GPURTC_UNROLL
    for (uint32_t k = 0; k < MAX_TRACK_HITS; k++)
        hits[k] = k < count ? candidate->hits[k] : 0u;
}

/* One thread a candidate. `owners` becomes 1 for the hits that tracks take. */
GPURTC_KERNEL void award_hits(INPUT(struct tracking_event) event, INPUT(uint64_t) bids,
                              GPURTC_GLOBAL struct tracking_tally *tally,
                              OUTPUT(struct tracking_candidate) candidates,
                              OUTPUT(struct tracking_candidate) winners, OUTPUT(uint32_t) owners,
                              uint32_t pass)
{
    uint32_t count = stored_candidates(event, tally, pass);
    if (gpurtc_global_index() == 0 && (tally->counts.seeds[pass] > event->seed_capacity ||
                                       tally->counts.candidates[pass] > count))
        tally->counts.overflow = 1;
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        GPURTC_GLOBAL struct tracking_candidate *candidate = &candidates[i];
        uint32_t hit_count = candidate->hit_count;
        if (hit_count == 0)
            continue;
        uint32_t hits[MAX_TRACK_HITS];
        read_hits(candidate, hit_count, hits);
        uint64_t bid = candidate->bid;
        uint64_t outbid = 0;
        GPURTC_UNROLL
        for (uint32_t k = 0; k < MAX_TRACK_HITS; k++)
            outbid |= bids[(k < hit_count ? hits[k] : hits[0]) & HIT_MASK] ^ bid;
        if (outbid != 0)
            continue;

        for (uint32_t k = 0; k < hit_count; k++)
            owners[candidate->hits[k] & HIT_MASK] = 1;
        uint32_t slot = gpurtc_atomic_add(&tally->counts.tracks, 1u);
        if (slot < event->track_capacity) {
            winners[slot].q_over_pt = candidate->q_over_pt;
            winners[slot].q_over_pt_variance = candidate->q_over_pt_variance;
            winners[slot].hit_count = hit_count;
            winners[slot].pass = pass;
            GPURTC_UNROLL
            for (uint32_t k = 0; k < MAX_TRACK_HITS; k++)
                winners[slot].hits[k] = k < hit_count ? hits[k] & HIT_MASK : NO_HIT;
        }
        candidate->hit_count = 0;
    }
}

/* A bit for each of the hits that a track owns. */
GPURTC_FUNCTION uint32_t owned_among(GPURTC_GLOBAL const uint32_t *owners, const uint32_t *hits,
                                     uint32_t count)
{
    uint32_t owned = 0;
    GPURTC_UNROLL
    for (uint32_t k = 0; k < MAX_TRACK_HITS; k++)
        owned |= owners[hits[k] & HIT_MASK] << k;
    return owned & ((1u << count) - 1u);
}

/* One thread a candidate. */
GPURTC_KERNEL void renew_bids(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event,
                              INPUT(struct tracking_tally) tally, INPUT(uint32_t) owners,
                              OUTPUT(struct tracking_candidate) candidates, OUTPUT(uint64_t) bids,
                              uint32_t pass, uint32_t round)
{
    pass_pointer cuts = &CHOOSE_SETUP(setup_in_memory)->passes[pass];
    uint32_t count = stored_candidates(event, tally, pass);
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        GPURTC_GLOBAL struct tracking_candidate *candidate = &candidates[i];
        uint32_t hit_count = candidate->hit_count;
        if (hit_count == 0)
            continue;
        uint32_t hits[MAX_TRACK_HITS];
        read_hits(candidate, hit_count, hits);
        uint32_t owned = owned_among(owners, hits, hit_count);
        float quality = candidate->quality;
        GPURTC_UNROLL
        for (uint32_t k = 0; k < MAX_TRACK_HITS; k++)
            quality -= (owned >> k & 1u) != 0 ? worth_of(hits[k]) : 0.0f;
        uint32_t lost = gpurtc_count_bits(owned);
        candidate->lost_hits += lost;
        if (quality < cuts->min_quality || hit_count - lost < cuts->min_layers ||
            candidate->lost_hits > MAX_LOST_HITS) {
            candidate->hit_count = 0;
            continue;
        }

        uint64_t bid = bid_renewed(candidate->bid, pass, round, quality);
        uint32_t kept = 0;
        for (uint32_t k = 0; k < hit_count; k++) {
            uint32_t hit = candidate->hits[k];
            if ((owned >> k & 1u) == 0) {
                candidate->hits[kept++] = hit;
                gpurtc_atomic_max64(&bids[hit & HIT_MASK], bid);
            }
        }
        candidate->bid = bid;
        candidate->quality = quality;
        candidate->hit_count = kept;
    }
}
