/* Lets threads that run in step share out work that comes to them unevenly.
 *
 * A "team" is 32 threads of a wavefront, and a thread's "seat" is its number there. Every thread of
 * the team must make each call. Where no wavefront is known, each thread is a team of its own. */
#ifndef TRACKING_TEAM_H
#define TRACKING_TEAM_H

#include <gpurtc/block.h>

#include "detector.h"

/* AMD's RDNA can run 64 threads in step, but passes values only within each half. */
#define TEAM_SIZE (GPURTC_WAVEFRONT_SIZE > 1 ? 32u : 1u)

GPURTC_FUNCTION uint32_t own_seat(void)
{
    return gpurtc_thread_index() % TEAM_SIZE;
}

/* In the block. */
GPURTC_FUNCTION uint32_t first_of_team(void)
{
    return gpurtc_thread_index() - own_seat();
}

/* A block's last team may be short. */
GPURTC_FUNCTION uint32_t seat_count(void)
{
    return lesser(TEAM_SIZE, gpurtc_block_size() - first_of_team());
}

/* A bit for each seat that says yes. */
GPURTC_FUNCTION uint32_t votes_of(bool is_yes)
{
#if defined(GPURTC_CUDA)
    return __ballot_sync(0xffffffffu, is_yes);
#elif defined(GPURTC_HIP)
    return (uint32_t)(__ballot(is_yes) >> first_of_team() % GPURTC_WAVEFRONT_SIZE);
#else
    return is_yes ? 1u : 0u;
#endif
}

/* What the thread in `seat` gives as its `value`. */
GPURTC_FUNCTION uint32_t word_at_seat(uint32_t value, uint32_t seat)
{
#if defined(GPURTC_CUDA)
    return __shfl_sync(0xffffffffu, value, (int)seat);
#elif defined(GPURTC_HIP)
    uint32_t source = first_of_team() % GPURTC_WAVEFRONT_SIZE + seat % TEAM_SIZE;
    return (uint32_t)__builtin_amdgcn_ds_bpermute((int)(4u * source), (int)value);
#else
    return value;
#endif
}

GPURTC_FUNCTION float float_at_seat(float value, uint32_t seat)
{
    return gpurtc_float_from_bits(word_at_seat(gpurtc_float_to_bits(value), seat));
}

/* Orders the team's accesses to its block's memory. */
GPURTC_FUNCTION void team_barrier(void)
{
#if defined(GPURTC_CUDA)
    __syncwarp();
#elif defined(GPURTC_HIP)
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
#endif
}

/* ---- Taking turns ---- */

#define ROOMY_THREADS 40000u /* that a large GPU runs at once with no loss of speed */

/* The tasks to take: `first`, and every `step`-th after it. */
struct turns {
    uint32_t first, step;
};

/* For tasks that each take a whole team. */
GPURTC_FUNCTION struct turns turns_of_team(void)
{
    uint32_t teams = (gpurtc_block_size() + TEAM_SIZE - 1u) / TEAM_SIZE;
    struct turns turns = {gpurtc_block_index() * teams + gpurtc_thread_index() / TEAM_SIZE,
                          gpurtc_block_count() * teams};
    return turns;
}

/* For `count` tasks that each take one thread. A team is as slow as all its threads' branches
 * together, so if there are few, as many as `most_spacing` threads stand for one. */
GPURTC_FUNCTION struct turns spaced_turns(uint32_t count, uint32_t most_spacing)
{
    uint32_t spacing = 1;
    while (spacing < lesser(most_spacing, TEAM_SIZE) && count <= ROOMY_THREADS / (2u * spacing))
        spacing *= 2u;
    uint32_t index = gpurtc_global_index();
    struct turns turns = {index % spacing == 0 ? index / spacing : count,
                          (gpurtc_global_size() + spacing - 1u) / spacing};
    return turns;
}

/* ---- Summing ---- */

/* Of this thread's value and those of the seats before it. */
GPURTC_FUNCTION uint32_t running_sum(uint32_t value)
{
    GPURTC_UNROLL
    for (uint32_t reach = 1; reach < TEAM_SIZE; reach *= 2u) {
        uint32_t earlier = word_at_seat(value, own_seat() - reach);
        value += own_seat() >= reach ? earlier : 0u;
    }
    return value;
}

/* As gpurtc_block_scan_u32, with two barriers. `scratch` is in use until the block's next one. */
GPURTC_FUNCTION uint32_t block_scan(uint32_t value, GPURTC_LOCAL uint32_t *scratch, uint32_t *total)
{
#if GPURTC_WAVEFRONT_SIZE > 1
    uint32_t sum = running_sum(value);
    uint32_t team = gpurtc_thread_index() / TEAM_SIZE;
    uint32_t last_team = (gpurtc_block_size() - 1u) / TEAM_SIZE;
    if (own_seat() == seat_count() - 1u)
        scratch[team] = sum;
    gpurtc_barrier();
    if (team == 0)
        scratch[own_seat()] = running_sum(own_seat() <= last_team ? scratch[own_seat()] : 0u);
    gpurtc_barrier();
    *total = scratch[last_team];
    return sum - value + (team > 0 ? scratch[team - 1u] : 0u);
#else
    return gpurtc_block_scan_u32(value, scratch, total);
#endif
}

/* ---- Dealing ----
 *
 * Each thread brings a span of numbers. Laid end to end they make the deal's "cards", of which each
 * thread takes one in a round. */

struct deal {
    uint32_t total;
    uint32_t first; /* of this thread's own cards */
    uint32_t shift; /* from those to the numbers of its span */
};

struct card {
    uint32_t number, seat; /* from whose span */
    bool is_real;          /* the last round may have too few */
};

GPURTC_FUNCTION struct deal deal_of(struct span span)
{
    uint32_t count = span.end - span.begin;
    uint32_t sum = running_sum(count);
    struct deal deal = {word_at_seat(sum, seat_count() - 1u), sum - count, span.end - sum};
    return deal;
}

/* This thread's, once `dealt` have gone. */
GPURTC_FUNCTION struct card card_of(const struct deal *deal, uint32_t dealt)
{
    uint32_t position = dealt + own_seat();
    uint32_t seat = 0;
    GPURTC_UNROLL
    for (uint32_t step = TEAM_SIZE / 2u; step > 0; step /= 2u) {
        uint32_t further = lesser(seat + step, seat_count() - 1u);
        seat = word_at_seat(deal->first, further) <= position ? further : seat;
    }
    struct card card = {position + word_at_seat(deal->shift, seat), seat, position < deal->total};
    return card;
}

/* ---- Queueing ---- */

#define QUEUE_WORDS_PER_THREAD 2u

/* Holds words until there is one for every thread. */
struct queue {
    GPURTC_LOCAL uint32_t *words;
    uint32_t count;
};

/* `memory` has QUEUE_WORDS_PER_THREAD for each thread of the block. */
GPURTC_FUNCTION struct queue queue_in(GPURTC_LOCAL uint32_t *memory)
{
    struct queue queue = {&memory[QUEUE_WORDS_PER_THREAD * first_of_team()], 0};
    return queue;
}

/* The queue must hold less than a word for each thread. */
GPURTC_FUNCTION void queue_add(struct queue *queue, bool has_word, uint32_t word)
{
    uint32_t votes = votes_of(has_word);
    if (has_word)
        queue->words[queue->count + gpurtc_count_bits(votes & ((1u << own_seat()) - 1u))] = word;
    queue->count += gpurtc_count_bits(votes);
    team_barrier();
}

/* The queue must not be empty. False if it has too few, and `word` is another thread's too. */
GPURTC_FUNCTION bool queue_take(struct queue *queue, uint32_t *word)
{
    uint32_t taken = lesser(queue->count, seat_count());
    queue->count -= taken;
    *word = queue->words[queue->count + lesser(own_seat(), taken - 1u)];
    team_barrier();
    return own_seat() < taken;
}

#endif
