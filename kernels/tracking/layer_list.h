/* Up to seven layers in one word, nine bits each. 0 is the empty list. */
#ifndef TRACKING_LAYER_LIST_H
#define TRACKING_LAYER_LIST_H

#include <gpurtc/kernel.h>

#define LIST_BITS 9
#define LIST_LENGTH 7

GPURTC_FUNCTION uint32_t list_first(uint64_t list)
{
    return ((uint32_t)list & ((1u << LIST_BITS) - 1u)) - 1u;
}

GPURTC_FUNCTION uint64_t list_rest(uint64_t list)
{
    return list >> LIST_BITS;
}

GPURTC_FUNCTION bool list_has(uint64_t list, uint32_t layer)
{
    while (list != 0 && list_first(list) != layer)
        list = list_rest(list);
    return list != 0;
}

/* A full list stays as it is. */
GPURTC_FUNCTION uint64_t list_with(uint64_t list, uint32_t layer)
{
    bool is_full = list >> LIST_BITS * (LIST_LENGTH - 1) != 0;
    return is_full || list_has(list, layer) ? list : list << LIST_BITS | (layer + 1u);
}

GPURTC_FUNCTION uint64_t list_union(uint64_t list, uint64_t added)
{
    for (; added != 0; added = list_rest(added))
        list = list_with(list, list_first(added));
    return list;
}

GPURTC_FUNCTION uint64_t list_without(uint64_t list, uint64_t removed)
{
    uint64_t kept = 0;
    for (; list != 0; list = list_rest(list))
        if (!list_has(removed, list_first(list)))
            kept = list_with(kept, list_first(list));
    return kept;
}

/* The nearest layers on one side of a hit, and then those beyond a gap. */
struct layer_lists {
    uint64_t now, later;
    bool is_beyond_gap; /* the layer that was taken last */
};

GPURTC_FUNCTION bool lists_have_more(const struct layer_lists *lists)
{
    return (lists->now | lists->later) != 0;
}

GPURTC_FUNCTION uint32_t lists_take(struct layer_lists *lists)
{
    if (lists->now == 0) {
        lists->now = lists->later;
        lists->later = 0;
        lists->is_beyond_gap = true;
    }
    uint32_t layer = list_first(lists->now);
    lists->now = list_rest(lists->now);
    return layer;
}

#endif
