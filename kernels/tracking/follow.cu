/* Grows each seed into a candidate. */
#include "beam_growth.h"
#include "line_growth.h"
#include "row_growth.h"
#include "team.h"

/* False if the candidate fails the pass's cuts. */
GPURTC_FUNCTION bool grow(const struct scene *scene, pass_pointer pass, struct tracking_seed seed,
                          uint32_t *hits, struct grown *grown)
{
#ifdef TRACKING_LINES
    return grow_line(scene, pass, seed, hits, grown);
#else
    if (is_row_pass(scene->setup, pass))
        return grow_in_rows(scene, pass, seed, hits, grown);
    return grow_from_beam(scene, pass, seed, hits, grown);
#endif
}

/* One thread a seed. A candidate makes its first bid here. */
GPURTC_KERNEL void
follow_seeds(INPUT(struct tracking_setup) setup_in_memory, INPUT(struct tracking_event) event,
             INPUT(float) input, INPUT(struct tracking_field_node) field,
             INPUT(struct tracking_layer_index) indices, INPUT(struct tracking_hit) free_hits,
             INPUT(struct tracking_seed) seeds, INPUT(uint32_t) order,
             GPURTC_GLOBAL struct tracking_tally *tally,
             OUTPUT(struct tracking_candidate) candidates, OUTPUT(uint64_t) bids, uint32_t pass)
{
    struct scene scene = {
        CHOOSE_SETUP(setup_in_memory), *event, input, field, indices, free_hits, tally};
    uint32_t count = tally->counts.seeds[pass];
    if (count > scene.event.seed_capacity || is_abandoned(&tally->counts))
        return;
    struct turns turns = spaced_turns(count, scene.event.most_spacing);
    for (uint32_t i = turns.first; i < count; i += turns.step) {
        struct tracking_seed seed = seeds[order[i]];
        uint32_t hits[CANDIDATE_HITS];
        struct grown grown;
        if (!grow(&scene, &scene.setup->passes[pass], seed, hits, &grown))
            continue;
        uint32_t slot = gpurtc_atomic_add(&tally->counts.candidates[pass], 1u);
        if (slot >= scene.event.candidate_capacity)
            continue;

        struct progress result = grown.progress;
        uint64_t bid = bid_of_seed(free_hits[seed.hits[0]].tag, free_hits[seed.hits[1]].tag,
                                   free_hits[seed.hits[2]].tag);
        bid = bid_renewed(bid, pass, 0, result.score);
        candidates[slot].bid = bid;
        candidates[slot].quality = result.score;
        candidates[slot].q_over_pt = grown.q_over_pt;
        candidates[slot].hit_count = result.hit_count;
        candidates[slot].lost_hits = 0;
        candidates[slot].pass = pass;
        for (uint32_t k = 0; k < result.hit_count; k++) {
            candidates[slot].hits[k] = hits[k];
            gpurtc_atomic_max64(&bids[hits[k] & HIT_MASK], bid);
        }
    }
}
