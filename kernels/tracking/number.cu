/* Numbers the tracks in the order of their leads, and writes them and their hits in that order. */
#include "chains.h"
#include "team.h"

/* One thread a winner. `ranks` gets the length of the track that a hit leads. */
GPURTC_KERNEL void mark_leads(INPUT(struct tracking_event) event,
                              INPUT(struct tracking_tally) tally,
                              INPUT(struct tracking_candidate) winners,
                              INPUT(struct tracking_end) ends, OUTPUT(struct tracking_leads) leads,
                              OUTPUT(uint32_t) ranks)
{
    uint32_t count = stored_winners(event, tally);
    for (uint32_t i = gpurtc_global_index(); i < count; i += gpurtc_global_size()) {
        uint32_t length = track_length(winners, ends, i);
        if (length == 0)
            continue;
        uint32_t lead = winners[i].lead;
        gpurtc_atomic_or(&leads[lead / 32u].mask, 1u << lead % 32u);
        gpurtc_atomic_add(&leads[lead / 32u].hits, length);
        ranks[lead] = length;
    }
}

/* One block. */
GPURTC_KERNEL void number_tracks(INPUT(struct tracking_event) event,
                                 OUTPUT(struct tracking_leads) leads,
                                 OUTPUT(struct tracking_tally) tally)
{
    GPURTC_SHARED uint32_t scratch[2][GPURTC_MAX_BLOCK_SIZE];
    struct span share = share_of((event->hit_count + 31u) / 32u);
    uint32_t tracks = 0, hits = 0;
    for (uint32_t i = share.begin; i < share.end; i++) {
        struct tracking_leads group = leads[i];
        tracks += gpurtc_count_bits(group.mask);
        hits += group.hits;
    }
    uint32_t all_tracks, all_hits;
    tracks = block_scan(tracks, scratch[0], &all_tracks);
    hits = block_scan(hits, scratch[1], &all_hits);
    for (uint32_t i = share.begin; i < share.end; i++) {
        struct tracking_leads group = leads[i];
        struct tracking_leads numbered = {group.mask, hits, tracks, 0};
        leads[i] = numbered;
        tracks += gpurtc_count_bits(group.mask);
        hits += group.hits;
    }
    if (gpurtc_thread_index() == 0)
        tally->counts.tracks = all_tracks;
}

struct placing {
    uint32_t number, first_hit;
};

GPURTC_FUNCTION struct placing placing_of(GPURTC_GLOBAL const struct tracking_leads *leads,
                                          GPURTC_GLOBAL const uint32_t *ranks, uint32_t lead)
{
    struct tracking_leads group = leads[lead / 32u];
    struct placing placing = {group.tracks, group.hits};
    for (uint32_t rest = group.mask & ((1u << lead % 32u) - 1u); rest != 0; rest &= rest - 1u) {
        uint32_t earlier_lead = lead / 32u * 32u + gpurtc_count_bits((rest - 1u) & ~rest);
        placing.first_hit += ranks[earlier_lead];
        placing.number++;
    }
    return placing;
}

/* `slices` threads a winner. `track_of_hit` must be zero. `flags` gets the hits' is_outlier and
 * then, from the event's hit_stride, the tracks' status. */
GPURTC_KERNEL void
write_tracks(INPUT(struct tracking_event) event, INPUT(struct tracking_tally) tally,
             INPUT(struct tracking_candidate) winners, INPUT(struct tracking_fit) fits,
             INPUT(struct tracking_hit) gathered, INPUT(uint32_t) ranks,
             INPUT(struct tracking_leads) leads, OUTPUT(struct tracking_track) tracks,
             OUTPUT(uint32_t) track_hits, OUTPUT(uint32_t) track_of_hit, OUTPUT(uint8_t) flags,
             OUTPUT(struct tracking_line) lines, uint32_t slices)
{
    uint32_t tasks = stored_winners(event, tally) * slices;
    for (uint32_t task = gpurtc_global_index(); task < tasks; task += gpurtc_global_size()) {
        GPURTC_GLOBAL const struct tracking_fit *fit = &fits[task / slices];
        struct tracking_track track = fit->track;
        if (track.hit_count == 0)
            continue;
        struct placing placing = placing_of(leads, ranks, winners[task / slices].lead);
        for (uint32_t k = task % slices; k < track.hit_count; k += slices) {
            uint32_t tag = gathered[track.first_hit + k].tag;
            track_hits[placing.first_hit + k] = tag & HIT_MASK;
            flags[placing.first_hit + k] = tag & OUTLIER_MARK ? 1 : 0;
            track_of_hit[tag & HIT_MASK] = placing.number + 1u;
        }
        if (task % slices != 0)
            continue;
        track.first_hit = placing.first_hit;
        tracks[placing.number] = track;
        flags[event->hit_stride + placing.number] = (uint8_t)fit->status;
#ifdef TRACKING_LINES
        lines[placing.number] = fit->line;
#endif
    }
}
