/* Kernels that use the installed headers as a user's would, and the tracker's teams. Each reads and
 * writes one array. */
#include <gpurtc/block.h>
#include <gpurtc/kalman.h>

#include "../../kernels/tracking/team.h"

/* Five words a thread: in, a value; out, the scan, its total, the sum, the least and the most. */
GPURTC_KERNEL void across_block(GPURTC_GLOBAL int32_t *words)
{
    GPURTC_SHARED int32_t scratch[GPURTC_MAX_BLOCK_SIZE];
    GPURTC_GLOBAL int32_t *mine = &words[5u * gpurtc_global_index()];
    int32_t value = mine[0];
    int32_t total;
    mine[0] = gpurtc_block_scan_i32(value, scratch, &total);
    mine[1] = total;
    mine[2] = gpurtc_block_sum_i32(value, scratch);
    mine[3] = gpurtc_block_min_i32(value, scratch);
    mine[4] = gpurtc_block_max_i32(value, scratch);
}

GPURTC_KERNEL void atomics(GPURTC_GLOBAL uint64_t *results)
{
    uint64_t index = gpurtc_global_index_in(1) * gpurtc_global_size() + gpurtc_global_index();
    gpurtc_atomic_add64(&results[0], index << 32);
    gpurtc_atomic_max64(&results[1], index << 32);
    gpurtc_atomic_min64(&results[2], (index + 5u) << 32);
    gpurtc_atomic_or((GPURTC_GLOBAL uint32_t *)&results[3], 1u << index % 20u);
}

/* Four floats a thread: in, y, x, a positive number and an angle; out, the four functions. */
GPURTC_KERNEL void functions(GPURTC_GLOBAL float *values)
{
    GPURTC_GLOBAL float *mine = &values[4u * gpurtc_global_index()];
    float square = gpurtc_square(mine[3]);
    mine[0] = gpurtc_atan2(mine[0], mine[1]);
    mine[1] = gpurtc_log(mine[2]);
    mine[2] = gpurtc_cosine_remainder(square);
    mine[3] = gpurtc_sine_remainder(square);
}

/* Ten floats a thread, one thread a parameter. A small step in that parameter is carried along an
 * arc twice: by the covariance, and by moving the neighbouring helix itself. */
GPURTC_KERNEL void carry_steps(GPURTC_GLOBAL float *values)
{
    const float bz = 2.0f;
    uint32_t stepped = gpurtc_global_index();
    GPURTC_GLOBAL float *mine = &values[10u * stepped];
    float step[GPURTC_PARAMETERS];
    for (uint32_t i = 0; i < GPURTC_PARAMETERS; i++)
        step[i] = i == stepped ? mine[0] : 0.0f;
    gpurtc_helix start = {30.0f, -10.0f, 5.0f, 0.8f, 0.6f, 1.3f, 4.0f};
    gpurtc_kalman state;
    state.helix = start;
    gpurtc_kalman_reset(&state, step);
    gpurtc_kalman_propagate(&state, bz, 400.0f);

    gpurtc_helix other = start;
    gpurtc_helix_shift(&other, step);
    float curvature = gpurtc_curvature(&other, bz);
    gpurtc_helix_advance(&other, curvature,
                         gpurtc_arc_to_point(&other, curvature, state.helix.x, state.helix.y));
    gpurtc_residual moved = gpurtc_residual_of(&state.helix, other.x, other.y, other.z);
    float change[GPURTC_PARAMETERS] = {
        moved.offset, moved.z,
        other.sin_phi * state.helix.cos_phi - other.cos_phi * state.helix.sin_phi,
        other.slope - start.slope, other.q_over_pt - start.q_over_pt};
    for (uint32_t i = 0; i < GPURTC_PARAMETERS; i++) {
        mine[i] = state.covariance[i][stepped];
        mine[5u + i] = change[i] * change[stepped];
    }
}

/* Out: the scattering angle and the momentum after 1% of a radiation length, at p = 1 GeV. */
GPURTC_KERNEL void cross_material(GPURTC_GLOBAL float *values)
{
    gpurtc_helix helix = {0.0f, 0.0f, 0.0f, 1.0f, 0.0f, 0.75f, -1.25f};
    float mass = values[0];
    values[0] = sqrtf(gpurtc_scattering_variance(&helix, mass, 0.01f));
    gpurtc_helix_lose_energy(&helix, mass, 0.001f);
    values[1] = 1.0f / sqrtf(gpurtc_inverse_momentum_squared(&helix));
}

/* Three words a thread: in, the ends of its span; out, the sum over the numbers that it was dealt,
 * of which the odd ones went through a queue. Each number counts with its owner's first word. */
GPURTC_KERNEL void share_in_team(GPURTC_GLOBAL uint32_t *words)
{
    GPURTC_SHARED uint32_t memory[QUEUE_WORDS_PER_THREAD * GPURTC_MAX_BLOCK_SIZE];
    GPURTC_GLOBAL uint32_t *mine = &words[3u * gpurtc_global_index()];
    struct span span = {mine[0], mine[1]};
    struct deal deal = deal_of(span);
    struct queue queue = queue_in(memory);
    for (uint32_t dealt = 0; dealt < deal.total || queue.count > 0; dealt += seat_count()) {
        struct card card = card_of(&deal, dealt);
        uint32_t word = card.number * (word_at_seat(span.begin, card.seat) | 1u);
        mine[2] += card.is_real && word % 2u == 0 ? word : 0u;
        queue_add(&queue, card.is_real && word % 2u != 0, word);
        if (queue.count >= (dealt < deal.total ? seat_count() : 1u) && queue_take(&queue, &word))
            mine[2] += word;
    }
}
