#include "stages.h"

#include "lane.h"

#define ROUNDS 3
#define LONE_SLICES 16
#define WRITING_SLICES 8
#define JOIN_ROUNDS 4
#define MAX_ARGUMENTS 16

_Static_assert(ROUNDS <= MAX_ROUNDS && MAX_PASSES * MAX_ROUNDS < 256, "a bid's round is one byte");

/* Arguments that are not arrays. */
enum {
    PASS = ARRAY_COUNT,
    ROUND,
    SLICES
};

/* How wide a launch is. The counts are on the device, so the kernels stride over what is there. */
enum width {
    ONE_BLOCK,
    BLOCK_PER_LAYER,
    BLOCK_PER_SECTOR,
    PER_HIT,
    PER_MIDDLE,
    PER_CANDIDATE,
    PER_TRACK,
    PER_END
};

static const struct {
    const char *name;
    enum width width;
    uint8_t arguments[MAX_ARGUMENTS]; /* to the first NO_ARRAY */
} stages[STAGE_COUNT] = {
    [STAGE_COPY_HITS] = {"copy_hits", PER_HIT, {NO_ARRAY}},
    [STAGE_COUNT_HITS] = {"count_hits", PER_HIT, {SETUP, EVENT, INPUT, TALLY, PLACES, RANKS}},
    [STAGE_SCAN_CELLS] = {"scan_cells", BLOCK_PER_LAYER, {TALLY, INDICES}},
    [STAGE_PLACE_HITS] = {"place_hits",
                          PER_HIT,
                          {EVENT, INPUT, INDICES, PLACES, RANKS, SORTED_HITS, OWNERS, BIDS, LEADS,
                           TRACK_OF_HIT}},
    [STAGE_MAP_ROUTES] = {"map_routes", BLOCK_PER_LAYER, {SETUP, EVENT, INDICES}},
    [STAGE_KEEP_FREE_HITS] = {"keep_free_hits",
                              BLOCK_PER_SECTOR,
                              {SETUP, SORTED_HITS, OWNERS, INDICES, RANKS, TALLY, FREE_HITS,
                               MIDDLES, PASS}},
    [STAGE_FIND_SEEDS] = {"find_seeds",
                          PER_MIDDLE,
                          {SETUP, EVENT, INDICES, FREE_HITS, MIDDLES, TALLY, SEEDS, PASS, SLICES}},
    [STAGE_ORDER_SEEDS] = {"order_seeds", PER_CANDIDATE, {EVENT, TALLY, SEEDS, ORDER}},
    [STAGE_FOLLOW_SEEDS] = {"follow_seeds",
                            PER_HIT,
                            {SETUP, EVENT, INPUT, FIELD, INDICES, FREE_HITS, SEEDS, ORDER, TALLY,
                             CANDIDATES, BIDS, PASS}},
    [STAGE_AWARD_HITS] = {"award_hits",
                          PER_CANDIDATE,
                          {EVENT, BIDS, TALLY, CANDIDATES, WINNERS, OWNERS, PASS}},
    [STAGE_RENEW_BIDS] = {"renew_bids",
                          PER_CANDIDATE,
                          {SETUP, EVENT, TALLY, OWNERS, CANDIDATES, BIDS, PASS, ROUND}},
    [STAGE_MARK_LEADS] = {"mark_leads", PER_TRACK, {EVENT, TALLY, WINNERS, ENDS, LEADS, RANKS}},
    [STAGE_NUMBER_TRACKS] = {"number_tracks", ONE_BLOCK, {EVENT, LEADS, TALLY}},
    [STAGE_FIT_TRACKS] = {"fit_tracks",
                          PER_TRACK,
                          {SETUP, EVENT, INPUT, FIELD, TALLY, WINNERS, ENDS, FREE_HITS, PLACES,
                           FITS}},
    [STAGE_JOIN_PIECES] = {"join_pieces",
                           PER_END,
                           {SETUP, EVENT, INPUT, FIELD, TALLY, WINNERS, ENDS, FREE_HITS, ROUND}},
    [STAGE_WRITE_TRACKS] = {"write_tracks",
                            PER_TRACK,
                            {EVENT, TALLY, WINNERS, FITS, FREE_HITS, RANKS, LEADS, TRACKS,
                             TRACK_HITS, TRACK_OF_HIT, FLAGS, LINES, SLICES}},
};

const char *gpurtc_tracker_kernel_name(size_t index)
{
    return index < STAGE_COUNT ? stages[index].name : NULL;
}

static bool is_beam_pass(const gpurtc_lane *lane, uint32_t pass)
{
    return !lane->tracker->plan.is_for_lines && pass >= lane->tracker->plan.row_pass_count;
}

/* The threads that search together around a middle hit: see kernels/tracking/team.h. */
static uint32_t team_size(const gpurtc_lane *lane, uint32_t pass)
{
    const gpurtc_device_info *info = gpurtc_device_get_info(lane->tracker->device);
    return is_beam_pass(lane, pass) && info->backend != GPURTC_BACKEND_OPENCL ? 32 : 1;
}

/* How many threads or teams stand for one thing. A CPU gains nothing by more than one. */
static uint32_t slices_of(const gpurtc_lane *lane, struct step step)
{
    if (!gpurtc_device_get_info(lane->tracker->device)->is_gpu)
        return 1;
    switch (step.stage) {
    case STAGE_FIND_SEEDS:
        return is_beam_pass(lane, step.pass) && team_size(lane, step.pass) == 1 ? LONE_SLICES : 1;
    case STAGE_JOIN_PIECES:
    case STAGE_FIT_TRACKS:
        return MOST_SPACING / 2;
    case STAGE_WRITE_TRACKS:
        return WRITING_SLICES;
    default:
        return 1;
    }
}

static gpurtc_launch launch_of(const gpurtc_lane *lane, struct step step)
{
    gpurtc_launch launch = {.size = sizeof launch, .stream = lane->stream};
    const struct capacity *capacity = &lane->memory.capacity;
    switch (stages[step.stage].width) {
    case ONE_BLOCK:
        launch.grid[0] = 1;
        break;
    case BLOCK_PER_LAYER:
        launch.grid[0] = lane->tracker->setup.layer_count;
        break;
    case BLOCK_PER_SECTOR:
        launch.grid[0] = lane->tracker->setup.layer_count * GRID_SECTORS;
        break;
    case PER_HIT:
        launch.items[0] = capacity->hits;
        break;
    case PER_MIDDLE:
        launch.items[0] =
            (size_t)capacity->hits / 6 * slices_of(lane, step) * team_size(lane, step.pass);
        break;
    case PER_CANDIDATE:
        launch.items[0] = capacity->candidates;
        break;
    case PER_TRACK:
        launch.items[0] = (size_t)capacity->tracks * slices_of(lane, step);
        break;
    case PER_END:
        launch.items[0] = 2 * (size_t)capacity->tracks * slices_of(lane, step);
        break;
    }
    return launch;
}

gpurtc_status stages_launch(gpurtc_lane *lane, struct step step, gpurtc_error **error)
{
    uint32_t numbers[] = {step.pass, step.round, slices_of(lane, step)};
    void *addresses[MAX_ARGUMENTS];
    gpurtc_argument arguments[MAX_ARGUMENTS];
    size_t count = 0;
    for (; count < MAX_ARGUMENTS && stages[step.stage].arguments[count] != NO_ARRAY; count++) {
        int which = stages[step.stage].arguments[count];
        if (which < ARRAY_COUNT) {
            addresses[count] = gpurtc_buffer_address(lane->memory.device[which]);
            arguments[count] = (gpurtc_argument)GPURTC_ARGUMENT(addresses[count]);
        } else {
            arguments[count] = (gpurtc_argument)GPURTC_ARGUMENT(numbers[which - PASS]);
        }
    }
    gpurtc_launch launch = launch_of(lane, step);
    return gpurtc_kernel_launch(lane->tracker->kernels[step.stage], &launch, arguments, count,
                                error);
}

gpurtc_status stages_copy_hits(gpurtc_lane *lane, uint32_t array, const void *from,
                               gpurtc_error **error)
{
    void *input = gpurtc_buffer_address(lane->memory.device[INPUT]);
    uint32_t offset = array * lane->memory.capacity.hits;
    gpurtc_argument arguments[] = {GPURTC_ARGUMENT(from), GPURTC_ARGUMENT(input),
                                   GPURTC_ARGUMENT(offset), GPURTC_ARGUMENT(lane->event.hit_count)};
    gpurtc_launch launch = launch_of(lane, (struct step){.stage = STAGE_COPY_HITS});
    return gpurtc_kernel_launch(lane->tracker->kernels[STAGE_COPY_HITS], &launch, arguments,
                                sizeof arguments / sizeof arguments[0], error);
}

static gpurtc_status take_range(gpurtc_lane *lane, step_function *take, struct step step,
                                enum stage last, gpurtc_error **error)
{
    gpurtc_status status = GPURTC_OK;
    for (; !status && step.stage <= last; step.stage++)
        status = take(lane, step, error);
    return status;
}

static gpurtc_status take_pass(gpurtc_lane *lane, step_function *take, uint32_t pass,
                               gpurtc_error **error)
{
    gpurtc_status status = take_range(lane, take, (struct step){STAGE_KEEP_FREE_HITS, pass, 0},
                                      STAGE_AWARD_HITS, error);
    for (uint32_t round = 1; !status && round < ROUNDS; round++) {
        status = take(lane, (struct step){STAGE_RENEW_BIDS, pass, round}, error);
        if (!status)
            status = take(lane, (struct step){STAGE_AWARD_HITS, pass, round}, error);
    }
    return status;
}

gpurtc_status stages_walk(gpurtc_lane *lane, step_function *take, gpurtc_error **error)
{
    const struct tracking_plan *plan = &lane->tracker->plan;
    enum stage last =
        is_beam_pass(lane, plan->pass_count - 1) ? STAGE_MAP_ROUTES : STAGE_PLACE_HITS;
    gpurtc_status status =
        take_range(lane, take, (struct step){.stage = STAGE_COUNT_HITS}, last, error);
    for (uint32_t pass = 0; !status && pass < plan->pass_count; pass++)
        status = take_pass(lane, take, pass, error);
    for (uint32_t round = 0; !status && plan->row_pass_count > 0 && round < JOIN_ROUNDS; round++)
        status = take(lane, (struct step){STAGE_JOIN_PIECES, 0, round}, error);
    if (status)
        return status;
    return take_range(lane, take, (struct step){.stage = STAGE_MARK_LEADS}, STAGE_WRITE_TRACKS,
                      error);
}
