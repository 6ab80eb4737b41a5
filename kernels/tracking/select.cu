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

/* Hits are read a batch at a time, by unrolled loops, so that their loads overlap. A short track is
 * one batch. */
#define BATCH (CANDIDATE_HITS == SHORT_CANDIDATE_HITS ? SHORT_CANDIDATE_HITS : 16u)

GPURTC_FUNCTION uint32_t batched_length(uint32_t hit_count)
{
    return CANDIDATE_HITS == BATCH ? BATCH : hit_count;
}

/* Past `count`, the first hit stands in. */
GPURTC_FUNCTION void read_batch(GPURTC_GLOBAL const struct tracking_candidate *candidate,
                                uint32_t first, uint32_t count, uint32_t *hits)
{
    GPURTC_UNROLL
    for (uint32_t k = 0; k < BATCH; k++)
        hits[k] = candidate->hits[first + k < count ? first + k : 0u];
}

GPURTC_FUNCTION bool is_outbid(GPURTC_GLOBAL const struct tracking_candidate *candidate,
                               uint32_t count, GPURTC_GLOBAL const uint64_t *bids)
{
    uint64_t bid = candidate->bid;
    uint64_t outbid = 0;
    for (uint32_t first = 0; first < batched_length(count) && outbid == 0; first += BATCH) {
        uint32_t hits[BATCH];
        read_batch(candidate, first, count, hits);
        GPURTC_UNROLL
        for (uint32_t k = 0; k < BATCH; k++)
            outbid |= bids[hits[k] & HIT_MASK] ^ bid;
    }
    return outbid != 0;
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
        if (hit_count == 0 || is_outbid(candidate, hit_count, bids))
            continue;
        uint32_t slot = gpurtc_atomic_add(&tally->counts.winners, 1u);
        bool has_room = slot < event->track_capacity;
        uint32_t lead = NO_HIT;
        for (uint32_t first = 0; first < batched_length(hit_count); first += BATCH) {
            uint32_t hits[BATCH];
            read_batch(candidate, first, hit_count, hits);
            GPURTC_UNROLL
            for (uint32_t k = 0; k < BATCH; k++) {
                lead = lesser(lead, hits[k] & HIT_MASK);
                if (first + k < hit_count)
                    owners[hits[k] & HIT_MASK] = 1;
                if (first + k < hit_count && has_room)
                    winners[slot].hits[first + k] = hits[k] & HIT_MASK;
            }
        }
        if (has_room) {
            winners[slot].lead = lead;
            winners[slot].q_over_pt = candidate->q_over_pt;
            winners[slot].hit_count = hit_count;
            winners[slot].pass = pass;
        }
        candidate->hit_count = 0;
    }
}

struct loss {
    uint32_t hits;
    float quality;
};

/* What a candidate has lost to the tracks that now own hits. */
GPURTC_FUNCTION struct loss loss_of(GPURTC_GLOBAL const struct tracking_candidate *candidate,
                                    uint32_t count, GPURTC_GLOBAL const uint32_t *owners)
{
    struct loss loss = {0, 0.0f};
    for (uint32_t first = 0; first < batched_length(count); first += BATCH) {
        uint32_t hits[BATCH];
        read_batch(candidate, first, count, hits);
        GPURTC_UNROLL
        for (uint32_t k = 0; k < BATCH; k++) {
            uint32_t is_lost = owners[hits[k] & HIT_MASK] & (first + k < count ? 1u : 0u);
            loss.hits += is_lost;
            loss.quality += is_lost ? worth_of(hits[k]) : 0.0f;
        }
    }
    return loss;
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
        struct loss loss = loss_of(candidate, hit_count, owners);
        float quality = candidate->quality - loss.quality;
        candidate->lost_hits += loss.hits;
        bool has_lost_many = candidate->lost_hits > MAX_LOST_HITS &&
                             candidate->lost_hits > hit_count / HITS_PER_LOST_HIT;
        if (quality < cuts->min_quality || hit_count - loss.hits < cuts->min_layers ||
            has_lost_many) {
            candidate->hit_count = 0;
            continue;
        }

        uint64_t bid = bid_renewed(candidate->bid, pass, round, quality);
        uint32_t kept = 0;
        for (uint32_t k = 0; k < hit_count; k++) {
            uint32_t hit = candidate->hits[k];
            if (loss.hits == 0 || owners[hit & HIT_MASK] == 0) {
                candidate->hits[kept++] = hit;
                gpurtc_atomic_max64(&bids[hit & HIT_MASK], bid);
            }
        }
        candidate->bid = bid;
        candidate->quality = quality;
        candidate->hit_count = kept;
    }
}
