/* Lists each track's hits in the order of flight, and fits it. */
#include "chains.h"
#include "helix_fit.h"
#include "line_fit.h"
#include "team.h"

/* Gathers the `length` hits that begin with a winner, and leaves the fitter with those of the
 * first leg: the pieces up to the first turn. Returns the search's q/pT for that leg. */
GPURTC_FUNCTION float gather_track(struct fitter *fitter,
                                   GPURTC_GLOBAL const struct tracking_candidate *winners,
                                   GPURTC_GLOBAL const struct tracking_end *ends, uint32_t first,
                                   uint32_t length)
{
    uint32_t entry = 2u * first; /* the end by which the particle enters a piece */
#ifdef TRACKING_ROWS
    entry += ends[entry + 1u].track_hits != 0 ? 1u : 0u;
#endif
    uint32_t leg_hits = 0, best = first;
    bool is_first_leg = true;
    fitter->hit_count = 0;
    for (;;) {
        GPURTC_GLOBAL const struct tracking_candidate *piece = &winners[entry / 2u];
        bool is_inward = entry % 2u != 0;
        bool has_turned = is_inward && fitter->hit_count > 0;
        is_first_leg = is_first_leg && !has_turned;
        gather_hits(fitter, piece, has_turned, is_first_leg ? 0u : OUTLIER_MARK);
        if (is_first_leg) {
            leg_hits = fitter->hit_count;
            best = piece->hit_count > winners[best].hit_count ? entry / 2u : best;
        }
        if (fitter->hit_count >= length)
            break;
        is_first_leg = is_first_leg && !is_inward;
        entry = joined_end(ends, entry ^ 1u);
    }
    fitter->hit_count = leg_hits;
    return winners[best].q_over_pt;
}

/* One thread a winner. `gathered` gets the tracks' hits, and `strains` is scratch. */
GPURTC_KERNEL void fit_tracks(INPUT(struct tracking_setup) setup_in_memory,
                              INPUT(struct tracking_event) event, INPUT(float) input,
                              INPUT(struct tracking_field_node) field,
                              GPURTC_GLOBAL struct tracking_tally *tally,
                              INPUT(struct tracking_candidate) winners,
                              INPUT(struct tracking_end) ends, OUTPUT(struct tracking_hit) gathered,
                              OUTPUT(float) strains, OUTPUT(struct tracking_fit) fits)
{
    struct fitter fitter = {CHOOSE_SETUP(setup_in_memory), *event, input, field, 0, 0, 0};
    uint32_t count = stored_winners(event, tally);
    struct turns turns = spaced_turns(count, fitter.event.most_spacing);
    for (uint32_t i = turns.first; i < count; i += turns.step) {
        GPURTC_GLOBAL struct tracking_track *track = &fits[i].track;
        uint32_t length = track_length(winners, ends, i);
        track->hit_count = length;
        if (length == 0)
            continue;
        uint32_t first_hit = gpurtc_atomic_add(&tally->counts.fitting_hits, length);
        track->first_hit = first_hit;
        track->pass = winners[i].pass;
        fitter.hits = &gathered[first_hit];
        fitter.strains = &strains[first_hit];
        float q_over_pt = gather_track(&fitter, winners, ends, i, length);
#ifdef TRACKING_LINES
        fits[i].status = fit_line(&fitter, track, &fits[i].line);
#else
        order_outwards(&fitter);
        fits[i].status = fit_helix(&fitter, q_over_pt, track);
#endif
    }
}
