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

/* One thread a candidate. `owners` gets 1 + the slot of each hit's track. */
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
        uint32_t won = 0;
        for (uint32_t k = 0; k < hit_count; k++)
            won += bids[candidate->hits[k] & HIT_MASK] == candidate->bid ? 1u : 0u;
        if (hit_count == 0 || won < hit_count)
            continue;
        uint32_t slot = gpurtc_atomic_add(&tally->counts.tracks, 1u);
        for (uint32_t k = 0; k < hit_count; k++)
            owners[candidate->hits[k] & HIT_MASK] = slot + 1u;
        if (slot < event->track_capacity) {
            winners[slot].q_over_pt = candidate->q_over_pt;
            winners[slot].hit_count = hit_count;
            winners[slot].pass = pass;
            for (uint32_t k = 0; k < hit_count; k++)
                winners[slot].hits[k] = candidate->hits[k] & HIT_MASK;
        }
        candidate->hit_count = 0;
    }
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
        float quality = candidate->quality;
        uint32_t kept = 0;
        for (uint32_t k = 0; k < hit_count; k++) {
            uint32_t hit = candidate->hits[k];
            if (owners[hit & HIT_MASK] == 0)
                candidate->hits[kept++] = hit;
            else
                quality -= worth_of(hit);
        }
        uint32_t lost = candidate->lost_hits + hit_count - kept;
        if (quality < cuts->min_quality || kept < cuts->min_layers || lost > MAX_LOST_HITS)
            kept = 0;
        uint64_t bid = bid_renewed(candidate->bid, pass, round, quality);
        candidate->bid = bid;
        candidate->quality = quality;
        candidate->hit_count = kept;
        candidate->lost_hits = lost;
        for (uint32_t k = 0; k < kept; k++)
            gpurtc_atomic_max64(&bids[candidate->hits[k] & HIT_MASK], bid);
    }
}
