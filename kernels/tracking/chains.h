/* A track as a chain of winners, whose ends join_pieces has matched. */
#ifndef TRACKING_CHAINS_H
#define TRACKING_CHAINS_H

#include "fitter.h"

#define NO_END 0xffffffffu

/* The end that continues this one, if each is the other's best match. */
GPURTC_FUNCTION uint32_t joined_end(GPURTC_GLOBAL const struct tracking_end *ends, uint32_t end)
{
    uint32_t other = ends[end].best_match - 1u;
    return other != NO_END && ends[other].best_match == end + 1u ? other : NO_END;
}

/* The hits on the track that begins with this winner: 0 if it only continues another's. */
GPURTC_FUNCTION uint32_t track_length(GPURTC_GLOBAL const struct tracking_candidate *winners,
                                      GPURTC_GLOBAL const struct tracking_end *ends,
                                      uint32_t winner)
{
#ifdef TRACKING_ROWS
    uint32_t joined = ends[2u * winner].track_hits + ends[2u * winner + 1u].track_hits;
    if (joined != 0 || ends[2u * winner].is_followed)
        return joined;
#endif
    return winners[winner].hit_count;
}

#endif
