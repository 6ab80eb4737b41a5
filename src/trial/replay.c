#include "trial/replay.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Some kernels read a little past their arrays, which does no harm where they run. */
    MARGIN = 1 << 16,
    PAGE = 1 << 12,
    UNWRITTEN = 0x5b,
    MISSES_FOR_A_POINTER = 16
};

static const struct tolerance exactly = {.width = sizeof(uint64_t)};

static void copy(struct rig *rig, struct run run)
{
    rig->visit.driver->copy(&rig->visit, run.to, (void *)run.from, run.size, rig->stream);
}

static char *allocate(struct rig *rig, size_t size)
{
    driver_address address = NULL;
    VISIT(&rig->visit, allocate, &address, size);
    return address;
}

/* An address keeps its place in its page, and so its alignment. */
static void place_region(struct replay *replay, size_t index, driver_module module)
{
    struct rig *rig = replay->rig;
    const struct region *region = &replay->capture->regions[index];
    struct copies *copies = &replay->copies[index];
    size_t size = region->size + 2 * (size_t)MARGIN + PAGE;
    if (region->kind == REGION_VARIABLE) {
        VISIT(&rig->visit, module_variable, (driver_address *)&copies->working, &size, module,
              region->variable);
    } else if ((copies->allocation = allocate(rig, size))) {
        VISIT(&rig->visit, fill, copies->allocation, 0, size, rig->stream);
        uintptr_t shift = (region->address - (uintptr_t)copies->allocation) % PAGE;
        copies->working = copies->allocation + MARGIN + shift;
    }
    copies->before = allocate(rig, region->size);
}

static const struct region *find_target(const struct capture *capture, uint64_t value)
{
    const struct region *region = capture_find_or_end(capture, value);
    return region && region_is_copied(region) ? region : NULL;
}

static void relocate(const struct replay *replay, void *words, size_t count)
{
    const struct capture *capture = replay->capture;
    for (char *at = words; capture->region_count && count--; at += sizeof(uint64_t)) {
        uint64_t value;
        memcpy(&value, at, sizeof value);
        const struct region *region =
            capture_may_point(capture, value) ? find_target(capture, value) : NULL;
        if (region) {
            value += (uintptr_t)replay->copies[region - capture->regions].working - region->address;
            memcpy(at, &value, sizeof value);
        }
    }
}

/* Two indices side by side now and then read as an address, but far more often just miss one. */
static bool holds_pointers(const struct capture *capture, const uint64_t *words, size_t count)
{
    size_t near = 0, hits = 0;
    for (size_t i = 0; i < count; i++) {
        if (capture_may_point(capture, words[i])) {
            near++;
            hits += find_target(capture, words[i]) != NULL;
        }
    }
    return hits && hits * MISSES_FOR_A_POINTER >= near;
}

static bool upload(struct replay *replay, const struct ptx_kernel *kernel, size_t index, int file,
                   void *chunk)
{
    bool follows_pointers = kernel->reads_elsewhere || kernel->writes_elsewhere;
    const struct region *region = &replay->capture->regions[index];
    for (size_t n = 0; n < region_chunk_count(region); n++) {
        size_t done = n * CHUNK_SIZE, left = region->size - done;
        size_t size = left < CHUNK_SIZE ? left : CHUNK_SIZE;
        if (pread(file, chunk, size, (off_t)region->chunks[n]) != (ssize_t)size)
            return false;
        if (follows_pointers && holds_pointers(replay->capture, chunk, size / sizeof(uint64_t)))
            relocate(replay, chunk, size / sizeof(uint64_t));
        /* The driver has read pageable memory by the time that the call returns. */
        copy(replay->rig, (struct run){replay->copies[index].before + done, chunk, size});
    }
    return true;
}

/* A launch that is repeated finds its own results in place, and a variant that wrote nothing would
 * pass. So what the kernel only writes is first overwritten. */
static bool is_only_written(const struct replay *replay, const struct goals *goals, size_t index)
{
    const struct ptx_kernel *kernel = goals->kernel;
    bool is_written = false;
    for (size_t i = 0; i < kernel->field_count && !kernel->reads_elsewhere; i++) {
        const struct ptx_field *field = &kernel->fields[i];
        uint64_t value = goal_field_value(goals->profile, field, replay->capture->words);
        if (capture_find_or_end(replay->capture, value) != &replay->capture->regions[index])
            continue;
        if (field->is_read)
            return false;
        is_written |= field->is_written;
    }
    return is_written;
}

static const char *check_regions(const struct replay *replay, const struct goals *goals)
{
    const struct ptx_kernel *kernel = goals->kernel;
    const struct capture *capture = replay->capture;
    for (size_t i = 0; i < kernel->field_count; i++) {
        const struct region *region = capture_find(
            capture, goal_field_value(goals->profile, &kernel->fields[i], capture->words));
        if (region && region->kind == REGION_HOST)
            return "it talks to the host, through pinned or managed memory";
        if (region && region->kind == REGION_PEER)
            return "it talks to another device";
    }
    for (size_t i = 0; i < kernel->variables.count; i++) {
        size_t n = 0;
        while (n < capture->region_count &&
               strcmp(capture->regions[n].variable, kernel->variables.items[i]) != 0)
            n++;
        if (n == capture->region_count)
            return arena_format(kernel->arena, "the driver does not know its variable %s",
                                kernel->variables.items[i]);
    }
    return NULL;
}

static const char *load_regions(struct replay *replay, const struct goals *goals, const char *path)
{
    const struct capture *capture = replay->capture;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char *chunk = malloc(CHUNK_SIZE);
    bool is_read = file >= 0 && chunk;
    for (size_t i = 0; is_read && !replay->rig->visit.result && i < capture->region_count; i++) {
        if (region_is_copied(&capture->regions[i]) && is_only_written(replay, goals, i))
            VISIT(&replay->rig->visit, fill, replay->copies[i].before, UNWRITTEN,
                  capture->regions[i].size, replay->rig->stream);
        else
            is_read = upload(replay, goals->kernel, i, file, chunk);
    }
    free(chunk);
    if (file >= 0)
        close(file);
    return is_read ? NULL : arena_format(goals->kernel->arena, "%s cannot be read", path);
}

const char *replay_open(struct replay *replay, const struct goals *goals, const char *folder,
                        driver_module module)
{
    struct arena *arena = goals->kernel->arena;
    const struct capture *capture = replay->capture;
    const struct profile *profile = goals->profile;
    replay->copies = arena_array(arena, capture->region_count + 1, sizeof *replay->copies);
    replay->words = arena_copy(arena, capture->words, capture->word_count * sizeof(uint32_t));
    replay->arguments = arena_array(arena, profile->parameter_count + 1, sizeof(void *));
    const char *obstacle =
        arena->failed ? "the host ran out of memory" : check_regions(replay, goals);
    if (obstacle)
        return obstacle;
    for (size_t i = 0; i < capture->region_count; i++)
        if (region_is_copied(&capture->regions[i]))
            place_region(replay, i, module);
    relocate(replay, replay->words + SHAPE_WORDS, (capture->word_count - SHAPE_WORDS) / 2);
    for (size_t i = 0; i < profile->parameter_count; i++)
        replay->arguments[i] =
            (char *)(replay->words + SHAPE_WORDS) + profile->parameters[i].offset;
    return load_regions(replay, goals, watch_path(arena, folder, "memory", capture->memory));
}

/* After a failure too, so not through the visit. */
void replay_close(struct replay *replay)
{
    const struct driver_api *api = replay->rig->visit.driver->api;
    api->stream_wait(replay->rig->stream);
    for (size_t i = 0; replay->copies && i < replay->capture->region_count; i++) {
        char *held[] = {replay->copies[i].allocation, replay->copies[i].before,
                        replay->copies[i].after};
        for (size_t n = 0; n < COUNT_OF(held); n++)
            if (held[n])
                api->release(held[n]);
    }
}

static void restore(struct replay *replay, bool only_output)
{
    for (size_t i = 0; i < replay->capture->region_count; i++) {
        const struct copies *copies = &replay->copies[i];
        if (only_output ? copies->after : copies->before)
            copy(replay->rig,
                 (struct run){copies->working, copies->before, replay->capture->regions[i].size});
    }
}

/* Returns its seconds. */
static double launch(struct replay *replay, struct runner runner)
{
    struct rig *rig = replay->rig;
    const uint32_t *shape = replay->words;
    struct sizes own = regrouped(runner.regrouping, shape, shape + SHAPE_BLOCK);
    float milliseconds = 0;
    rig_pause(rig);
    VISIT(&rig->visit, event_record, rig->start, rig->stream);
    VISIT(&rig->visit, launch, runner.function, own.grid[0], own.grid[1], own.grid[2], own.block[0],
          own.block[1], own.block[2], shape[SHAPE_SHARED], rig->stream, replay->arguments, NULL);
    VISIT(&rig->visit, event_record, rig->end, rig->stream);
    VISIT(&rig->visit, event_wait, rig->end);
    VISIT(&rig->visit, event_elapsed, &milliseconds, rig->start, rig->end);
    return milliseconds / 1e3;
}

void replay_expect(struct replay *replay, struct runner original)
{
    struct rig *rig = replay->rig;
    restore(replay, false);
    launch(replay, original);
    for (size_t i = 0; i < replay->capture->region_count; i++) {
        struct copies *copies = &replay->copies[i];
        uint64_t size = replay->capture->regions[i].size;
        if (!copies->before)
            continue;
        rig_compare(rig, (struct run){copies->working, copies->before, size}, exactly);
        if (rig_likeness(rig) != LIKENESS_DIFFERENT)
            continue;
        copies->after = allocate(rig, size);
        copy(rig, (struct run){copies->after, copies->working, size});
        replay->has_output = true;
    }
}

enum likeness replay_check(struct replay *replay, struct runner runner, struct tolerance tolerance)
{
    restore(replay, false);
    replay->seconds = launch(replay, runner);
    for (size_t i = 0; i < replay->capture->region_count; i++) {
        const struct copies *copies = &replay->copies[i];
        struct run run = {copies->working, copies->after ? copies->after : copies->before,
                          replay->capture->regions[i].size};
        if (copies->before)
            rig_compare(replay->rig, run, copies->after ? tolerance : exactly);
    }
    return rig_likeness(replay->rig);
}

double replay_time(struct replay *replay, struct runner runner)
{
    restore(replay, true);
    return launch(replay, runner);
}
