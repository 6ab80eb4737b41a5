/* Finds seeds: three free hits that may start a track. */
#include "beam_seeds.h"
#include "line_seeds.h"
#include "row_seeds.h"

GPURTC_FUNCTION bool is_team_work(const struct seeder *seeder)
{
#ifdef TRACKING_LINES
    return false;
#else
    return !is_row_pass(seeder->setup, seeder->pass);
#endif
}

GPURTC_FUNCTION void seed_around(struct seeder *seeder, struct queue pairs)
{
#ifdef TRACKING_LINES
    seed_line(seeder);
#else
    if (is_team_work(seeder))
        seed_from_beam(seeder, pairs);
    else
        seed_in_rows(seeder);
#endif
}

/* One thread a middle hit; in the beam search, `slices` teams. */
GPURTC_KERNEL void find_seeds(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event,
                              INPUT(struct tracking_layer_index) indices,
                              INPUT(struct tracking_hit) free_hits, INPUT(uint32_t) middles,
                              GPURTC_GLOBAL struct tracking_tally *tally,
                              OUTPUT(struct tracking_seed) seeds, uint32_t pass, uint32_t slices)
{
    GPURTC_SHARED uint32_t queues[QUEUE_WORDS_PER_THREAD * GPURTC_MAX_BLOCK_SIZE];
    struct seeder seeder;
    seeder.setup = CHOOSE_SETUP(setup_in_memory);
    seeder.pass = &seeder.setup->passes[pass];
    seeder.event = *event;
    seeder.indices = indices;
    seeder.hits = free_hits;
    seeder.seeds = seeds;
    seeder.tally = tally;
    seeder.slices = slices;
    float crowding = gpurtc_log(fmaxf((float)seeder.event.hit_count / CROWDED_HITS, 1.0f));
    seeder.min_quality = seeder.pass->min_seed_quality - crowding;
    seeder.seed_count = &tally->counts.seeds[pass];
    uint32_t tasks = tally->counts.middles[pass] * slices;
    bool is_team = is_team_work(&seeder);
    struct turns turns = {gpurtc_global_index(), gpurtc_global_size()};
    if (is_team)
        turns = turns_of_team();
    for (uint32_t task = turns.first; task < tasks; task += turns.step) {
        seeder.middle_place = middles[task / slices];
        seeder.middle = free_hits[seeder.middle_place];
        bool is_in_vain = is_abandoned(&tally->counts);
        if (is_team ? votes_of(is_in_vain) != 0 : is_in_vain)
            return;
        uint32_t layer = seeder.middle.tag >> TAG_SHIFT;
        seeder.slice = task % slices;
        seeder.trials_left = (int32_t)(MAX_SEED_TRIALS / slices);
        seed_around(&seeder, queue_in(queues));
        if (seeder.trials_left < 0)
            gpurtc_atomic_max(&tally->counts.too_dense, seeder.setup->layers[layer].index + 1u);
    }
}

/* One thread a seed. `order` lists them by bin. Neighbours then follow like tracks through the same
 * layers, and are often clones, so that a team's threads stay in step. */
GPURTC_KERNEL void order_seeds(INPUT(struct tracking_event) event,
                               INPUT(struct tracking_tally) tally,
                               INPUT(struct tracking_seed) seeds, OUTPUT(uint32_t) order)
{
    GPURTC_SHARED uint32_t scratch[GPURTC_MAX_BLOCK_SIZE];
    GPURTC_SHARED uint32_t starts[SEED_BINS];
    struct span bins = share_of(SEED_BINS);
    uint32_t mine = 0;
    for (uint32_t bin = bins.begin; bin < bins.end; bin++) {
        starts[bin] = mine;
        mine += tally->bin_seeds[bin];
    }
    uint32_t count;
    uint32_t before = block_scan(mine, scratch, &count);
    for (uint32_t bin = bins.begin; bin < bins.end; bin++)
        starts[bin] += before;
    gpurtc_barrier();
    if (count > event->seed_capacity)
        count = 0;
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        struct tracking_seed seed = seeds[i];
        order[starts[bin_of_seed(seed.hits[1], event->hit_count)] + seed.rank] = i;
    }
}
