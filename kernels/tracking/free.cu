/* Before each pass, lists the hits that no track owns yet, in the order of the grid. */
#include "team.h"

/* A hit's roles in a pass: it is free, and it can be the middle of a seed. */
#define FREE 1u
#define MIDDLE 2u

/* One block's part of the sorted hits. */
struct sector {
    layer_pointer layer;
    GPURTC_GLOBAL struct tracking_layer_index *index;
    uint32_t number;
    struct span hits;
};

GPURTC_FUNCTION struct sector sector_of_block(setup_pointer setup,
                                              GPURTC_GLOBAL struct tracking_layer_index *indices)
{
    struct sector sector;
    sector.layer = &setup->layers[gpurtc_block_index() / GRID_SECTORS];
    sector.index = &indices[gpurtc_block_index() / GRID_SECTORS];
    sector.number = gpurtc_block_index() % GRID_SECTORS;
    uint32_t first_cell = sector.number * SECTOR_CELLS;
    sector.hits.begin = sector.index->first_hit + cell_start(sector.index, first_cell);
    sector.hits.end = sector.index->first_hit + cell_start(sector.index, first_cell + SECTOR_CELLS);
    return sector;
}

/* Whether a hit in this stretch of the sector's layer starts seeds. Each row pass takes other rows.
 */
GPURTC_FUNCTION bool is_seeding(setup_pointer setup, const struct sector *sector,
                                uint32_t pass_number, uint32_t stretch)
{
#ifdef TRACKING_LINES
    return true;
#else
    pass_pointer pass = &setup->passes[pass_number];
    if (is_row_pass(setup, pass))
        return sector->layer->is_row &&
               (uint32_t)(sector->layer - setup->layers) % pass->seed_spacing ==
                   (pass->seed_spacing / 2u + pass_number) % pass->seed_spacing;
#ifdef TRACKING_ROWS
    if (sector->layer->is_row)
        return false;
#endif
    uint32_t seed_depths = (2u << pass->last_seed_layer) - (1u << pass->first_seed_layer);
    return (sector->index->routes[stretch].depths & seed_depths) != 0;
#endif
}

/* Leaves each hit's roles in `ranks`, and counts the free ones in each stretch. */
GPURTC_FUNCTION void assign_roles(setup_pointer setup, const struct sector *sector, uint32_t pass,
                                  GPURTC_GLOBAL const struct tracking_hit *sorted_hits,
                                  GPURTC_GLOBAL const uint32_t *owners,
                                  GPURTC_GLOBAL uint32_t *ranks,
                                  GPURTC_LOCAL uint32_t *stretch_hits)
{
    for (uint32_t i = sector->hits.begin + gpurtc_thread_index(); i < sector->hits.end;
         i += gpurtc_block_size()) {
        struct tracking_hit hit = sorted_hits[i];
        uint32_t stretch = stretch_of(sector->layer, along_of_hit(sector->layer, hit));
        bool is_middle = is_seeding(setup, sector, pass, stretch);
        bool is_free = owners[hit.tag & HIT_MASK] == 0;
        ranks[i] = !is_free ? 0u : is_middle ? FREE | MIDDLE : FREE;
        if (is_free)
            gpurtc_atomic_add(&stretch_hits[stretch], 1u);
    }
}

/* A stretch counts with half of each neighbour, and with one hit more so that an empty one does not
 * look certain. */
GPURTC_FUNCTION void note_densities(const struct sector *sector,
                                    GPURTC_LOCAL const uint32_t *stretch_hits)
{
    layer_pointer layer = sector->layer;
    float length = (layer->along_max - layer->along_min) / STRETCHES;
    for (uint32_t i = gpurtc_thread_index(); i < STRETCHES; i += gpurtc_block_size()) {
        uint32_t beside =
            stretch_hits[i > 0 ? i - 1u : i] + stretch_hits[lesser(i + 1u, STRETCHES - 1u)];
        float hits = (float)stretch_hits[i] + 0.5f * (float)beside + 1.0f / GRID_SECTORS;
        float radius =
            layer->is_disc ? layer->along_min + ((float)i + 0.5f) * length : layer->position;
        sector->index->densities[i].parts[sector->number] =
            hits / (4.0f * GPURTC_PI * radius * length);
    }
}

/* `ranks` holds the place that each hit has, or would have, among the free ones. */
GPURTC_FUNCTION void note_cell_starts(const struct sector *sector,
                                      GPURTC_GLOBAL const uint32_t *ranks, uint32_t free_count)
{
    GPURTC_GLOBAL struct tracking_layer_index *index = sector->index;
    uint32_t first_cell = sector->number * SECTOR_CELLS;
    for (uint32_t i = gpurtc_thread_index(); i <= SECTOR_CELLS; i += gpurtc_block_size()) {
        uint32_t start = index->first_hit + cell_start(index, first_cell + i);
        index->free_cell_start[first_cell + sector->number + i] =
            start < sector->hits.end ? ranks[start] : sector->hits.begin + free_count;
    }
}

/* One block a sector of each layer. The free hits close up from the sector's first place, and
 * `middles` lists the places of those that start seeds. `ranks` is scratch. Also empties the seeds'
 * bins. */
GPURTC_KERNEL void
keep_free_hits(INPUT(struct tracking_setup) setup_in_memory, INPUT(struct tracking_hit) sorted_hits,
               INPUT(uint32_t) owners, GPURTC_GLOBAL struct tracking_layer_index *indices,
               GPURTC_GLOBAL uint32_t *ranks, OUTPUT(struct tracking_tally) tally,
               OUTPUT(struct tracking_hit) free_hits, OUTPUT(uint32_t) middles, uint32_t pass)
{
    GPURTC_SHARED uint32_t scratch[2][GPURTC_MAX_BLOCK_SIZE];
    GPURTC_SHARED uint32_t stretch_hits[STRETCHES];
    GPURTC_SHARED uint32_t first_middle;
    setup_pointer setup = CHOOSE_SETUP(setup_in_memory);
    struct sector sector = sector_of_block(setup, indices);
    for (uint32_t i = gpurtc_thread_index(); i < STRETCHES; i += gpurtc_block_size())
        stretch_hits[i] = 0;
    for (uint32_t i = gpurtc_global_index(); i < SEED_BINS; i += gpurtc_global_size())
        tally->bin_seeds[i] = 0;
    gpurtc_barrier();
    assign_roles(setup, &sector, pass, sorted_hits, owners, ranks, stretch_hits);
    gpurtc_barrier();

    struct span share = share_of(sector.hits.end - sector.hits.begin);
    uint32_t own_free = 0, own_middles = 0;
    for (uint32_t i = share.begin; i < share.end; i++) {
        own_free += ranks[sector.hits.begin + i] & FREE;
        own_middles += ranks[sector.hits.begin + i] / MIDDLE;
    }
    uint32_t free_count, middle_count;
    uint32_t middle = block_scan(own_middles, scratch[0], &middle_count);
    if (gpurtc_thread_index() == 0)
        first_middle = gpurtc_atomic_add(&tally->counts.middles[pass], middle_count);
    uint32_t place = sector.hits.begin + block_scan(own_free, scratch[1], &free_count);

    for (uint32_t i = sector.hits.begin + share.begin; i < sector.hits.begin + share.end; i++) {
        uint32_t roles = ranks[i];
        ranks[i] = place;
        if (roles & MIDDLE)
            middles[first_middle + middle++] = place;
        if (roles & FREE)
            free_hits[place++] = sorted_hits[i];
    }
    gpurtc_barrier();
    note_cell_starts(&sector, ranks, free_count);
    note_densities(&sector, stretch_hits);
}
