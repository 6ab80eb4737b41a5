#include "learn/order.h"

static void put_variants(struct bytes *out, const struct learned_variant *variants, size_t count)
{
    put_u32(out, (uint32_t)count);
    for (size_t i = 0; i < count; i++) {
        struct bytes encoded = {0};
        variant_encode(&variants[i], &encoded);
        put_view(out, bytes_view(&encoded));
        out->failed |= encoded.failed;
        bytes_free(&encoded);
    }
}

static struct learned_variant *get_variants(struct reader *in, struct arena *arena, size_t *count)
{
    struct learned_variant *variants = get_array(in, arena, sizeof *variants, count);
    for (size_t i = 0; i < *count && !in->failed; i++)
        in->failed |= variant_decode(get_view(in), arena, &variants[i], NULL) != GPURTC_OK;
    return variants;
}

void trial_order_put(struct bytes *out, const struct trial_order *order)
{
    put_text(out, order->folder);
    put_real(out, order->tolerance);
    put_real(out, order->seconds);
    profile_put(out, &order->profile);
    put_variants(out, order->known, order->known_count);
}

bool trial_order_get(struct view payload, struct arena *arena, struct trial_order *order)
{
    struct reader in = reader_of(payload);
    order->folder = get_text(&in);
    order->tolerance = get_real(&in);
    order->seconds = get_real(&in);
    profile_get(&in, arena, &order->profile);
    order->known = get_variants(&in, arena, &order->known_count);
    return !in.failed;
}

void trial_outcome_put(struct bytes *out, const struct trial_outcome *outcome)
{
    put_text(out, outcome->reason);
    put_text(out, outcome->log);
    put_u32(out, outcome->is_spent);
    put_u32(out, outcome->is_blocked);
    put_real(out, outcome->gain);
    put_u32(out, (uint32_t)outcome->new_count);
    put_variants(out, outcome->variants, outcome->count);
}

bool trial_outcome_get(struct view payload, struct arena *arena, struct trial_outcome *outcome)
{
    struct reader in = reader_of(payload);
    outcome->reason = get_text(&in);
    outcome->log = get_text(&in);
    outcome->is_spent = get_u32(&in);
    outcome->is_blocked = get_u32(&in);
    outcome->gain = get_real(&in);
    outcome->new_count = get_u32(&in);
    outcome->variants = get_variants(&in, arena, &outcome->count);
    return !in.failed && outcome->new_count <= outcome->count;
}
