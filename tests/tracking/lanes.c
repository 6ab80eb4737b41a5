/* How events get in and out: memory, lanes, observers and refusals. */
#include <math.h>
#include <stdlib.h>

#include "fixture.h"

static struct toy_event *usual_event(uint64_t seed)
{
    return toy_event_make((struct toy_options){.seed = seed, .particles = 400, .noise_hits = 400});
}

static gpurtc_lane *new_lane(void)
{
    gpurtc_lane *lane = NULL;
    assert_ok(gpurtc_lane_create(tracker, &lane, &test_error));
    return lane;
}

static const gpurtc_tracks *collect(gpurtc_lane *lane)
{
    const gpurtc_tracks *tracks = NULL;
    assert_ok(gpurtc_lane_collect(lane, &tracks, &test_error));
    return tracks;
}

static gpurtc_status try_event(const gpurtc_hits *hits)
{
    const gpurtc_tracks *tracks;
    return gpurtc_tracker_run(tracker, hits, &tracks, &test_error);
}

static void an_event_with_no_hits_has_no_tracks(void **state)
{
    (void)state;
    const gpurtc_tracks *tracks = NULL;
    assert_ok(
        gpurtc_tracker_run(tracker, GPURTC_DESC(gpurtc_hits, .count = 0), &tracks, &test_error));
    assert_int_equal(tracks->count, 0);
    assert_int_equal(tracks->hit_count, 0);
}

static void events_in_flight_together_give_what_each_gives_alone(void **state)
{
    (void)state;
    enum {
        LANES = 3
    };
    struct toy_event *events[LANES];
    gpurtc_lane *lanes[LANES];
    for (int i = 0; i < LANES; i++) {
        events[i] = usual_event(20 + i);
        lanes[i] = new_lane();
        assert_ok(gpurtc_lane_submit(lanes[i], &events[i]->hits, &test_error));
    }
    for (int i = 0; i < LANES; i++) {
        assert_same_tracks(collect(lanes[i]), track_event(events[i]));
        gpurtc_lane_destroy(lanes[i]);
        free(events[i]);
    }
}

/* A lane keeps its routes between events, for as long as they hold. */
static void an_event_does_not_depend_on_the_one_before(void **state)
{
    (void)state;
    static const struct toy_options changes[] = {
        {.seed = 40}, {.seed = 41, .missing_layers = 0x6},
        {.seed = 42}, {.seed = 43, .beam = {.z = 350}},
        {.seed = 44},
    };
    gpurtc_lane *used = new_lane();
    assert_ok(gpurtc_lane_reserve(used, TOY_MAX_HITS, &test_error));
    for (size_t i = 0; i < sizeof changes / sizeof changes[0]; i++) {
        struct toy_options options = changes[i];
        options.particles = 400;
        struct toy_event *event = toy_event_make(options);
        gpurtc_lane *fresh = new_lane();
        assert_ok(gpurtc_lane_submit(used, &event->hits, &test_error));
        assert_ok(gpurtc_lane_submit(fresh, &event->hits, &test_error));
        assert_same_tracks(collect(used), collect(fresh));
        gpurtc_lane_destroy(fresh);
        free(event);
    }
    gpurtc_lane_destroy(used);
}

/* Each hit has an exact twin, so every choice between the two is a tie. */
static void ties_are_broken_the_same_way_on_every_run(void **state)
{
    (void)state;
    struct toy_event *event = usual_event(23);
    for (size_t i = 0, count = event->hits.count; i < count; i++)
        toy_add_hit(event, event->x[i], event->y[i], event->z[i], event->layer[i], TOY_NOISE);
    const gpurtc_tracks *first = track_event(event);
    gpurtc_lane *lane = new_lane();
    for (int run = 0; run < 5; run++) {
        assert_ok(gpurtc_lane_submit(lane, &event->hits, &test_error));
        assert_same_tracks(collect(lane), first);
    }
    gpurtc_lane_destroy(lane);
    free(event);
}

/* The twins' indices differ only in their high bits. */
static void clones_never_share_a_hit(void **state)
{
    (void)state;
    struct toy_event *event = usual_event(31);
    size_t count = event->hits.count = 1024;
    for (size_t i = 0; i < count; i++)
        toy_add_hit(event, event->x[i], event->y[i], event->z[i], event->layer[i], TOY_NOISE);
    const gpurtc_tracks *tracks = track_event(event);
    assert_true(tracks->count > 100);
    size_t listed = 0, owned = 0;
    for (size_t i = 0; i < tracks->count; i++) {
        const gpurtc_track *track = &tracks->tracks[i];
        assert_int_equal(track->first_hit, listed);
        for (uint32_t k = 0; k < track->hit_count; k++)
            assert_int_equal(tracks->track_of_hit[tracks->track_hits[listed++]], i + 1);
    }
    for (size_t i = 0; i < tracks->hit_count; i++)
        owned += tracks->track_of_hit[i] != 0;
    assert_int_equal(listed, owned);
    free(event);
}

static void hits_in_device_memory_give_the_same_tracks(void **state)
{
    (void)state;
    struct toy_event *event =
        toy_event_make((struct toy_options){.seed = 24, .particles = 400, .hit_error = 0.05});
    const void *arrays[] = {event->x, event->y, event->z, event->layer, event->errors};
    gpurtc_buffer *buffers[5];
    for (int i = 0; i < 5; i++)
        assert_ok(gpurtc_buffer_create(device, event->hits.count * sizeof(float), arrays[i],
                                       &buffers[i], &test_error));
    gpurtc_hits hits = event->hits;
    hits.on_device = true;
    hits.x = gpurtc_buffer_address(buffers[0]);
    hits.y = gpurtc_buffer_address(buffers[1]);
    hits.z = gpurtc_buffer_address(buffers[2]);
    hits.layer = gpurtc_buffer_address(buffers[3]);
    hits.error_rphi = hits.error_along = gpurtc_buffer_address(buffers[4]);
    gpurtc_lane *lane = new_lane();
    assert_ok(gpurtc_lane_submit(lane, &hits, &test_error));
    assert_same_tracks(collect(lane), track_event(event));
    gpurtc_lane_destroy(lane);
    for (int i = 0; i < 5; i++)
        gpurtc_buffer_destroy(buffers[i]);
    free(event);
}

static void assert_grows_and_loses_nothing(const struct toy_event *event)
{
    gpurtc_lane *tight = new_lane();
    gpurtc_lane *roomy = new_lane();
    assert_ok(gpurtc_lane_reserve(tight, event->hits.count, &test_error));
    assert_ok(gpurtc_lane_reserve(roomy, 40 * event->hits.count, &test_error));
    size_t tight_before = gpurtc_lane_device_memory(tight);
    size_t roomy_before = gpurtc_lane_device_memory(roomy);
    assert_ok(gpurtc_lane_submit(tight, &event->hits, &test_error));
    assert_ok(gpurtc_lane_submit(roomy, &event->hits, &test_error));
    assert_same_tracks(collect(tight), collect(roomy));
    assert_true(gpurtc_lane_device_memory(tight) > tight_before);
    assert_int_equal(gpurtc_lane_device_memory(roomy), roomy_before);
    gpurtc_lane_destroy(roomy);
    gpurtc_lane_destroy(tight);
}

static void more_tracks_than_expected_grow_the_memory(void **state)
{
    (void)state;
    struct toy_event *event =
        toy_event_make((struct toy_options){.seed = 25, .particles = 1500, .layers_reached = 4});
    assert_grows_and_loses_nothing(event);
    free(event);
}

/* Four copies of each hit make 64 of each seed. */
static void more_seeds_and_candidates_than_expected_grow_the_memory(void **state)
{
    (void)state;
    struct toy_event *event = toy_event_make((struct toy_options){.seed = 26, .particles = 200});
    for (size_t i = 0, count = 3 * event->hits.count; i < count; i++)
        toy_add_hit(event, event->x[i], event->y[i], event->z[i], event->layer[i], TOY_NOISE);
    assert_grows_and_loses_nothing(event);
    free(event);
}

struct seen {
    const struct toy_event *event;
    size_t launches, true_ones[2];
};

static void see_kernel(void *user, const char *name, double milliseconds)
{
    gpurtc_kernel *kernel = NULL;
    assert_ok(gpurtc_tracker_kernel(tracker, name, &kernel, &test_error));
    assert_true(milliseconds >= 0);
    ((struct seen *)user)->launches++;
}

static void see_found(void *user, gpurtc_tracking_stage stage, uint32_t pass, const uint32_t *hits,
                      size_t count)
{
    (void)pass;
    struct seen *seen = user;
    bool is_true = true;
    for (size_t k = 0; k < count; k++)
        is_true = is_true && seen->event->particle_of[hits[k]] == seen->event->particle_of[hits[0]];
    seen->true_ones[stage] += is_true;
}

static void an_observer_sees_the_work_and_changes_nothing(void **state)
{
    (void)state;
    struct toy_event *event = usual_event(27);
    struct seen seen = {.event = event};
    gpurtc_lane *lane = new_lane();
    const gpurtc_tracks *tracks = NULL;
    assert_ok(gpurtc_lane_observe(lane, &event->hits,
                                  GPURTC_DESC(gpurtc_tracking_observer, .user = &seen,
                                              .kernel = see_kernel, .found = see_found),
                                  &tracks, &test_error));
    assert_same_tracks(tracks, track_event(event));
    assert_true(seen.launches > 20);
    assert_true(seen.true_ones[GPURTC_TRACKING_SEED] >= event->particle_count);
    assert_true(seen.true_ones[GPURTC_TRACKING_CANDIDATE] >= event->particle_count);
    gpurtc_lane_destroy(lane);
    free(event);
}

static void a_listed_kernel_can_be_fetched_and_launched(void **state)
{
    (void)state;
    gpurtc_kernel *kernel = NULL;
    for (size_t i = 0; gpurtc_tracker_kernel_name(i); i++)
        assert_ok(
            gpurtc_tracker_kernel(tracker, gpurtc_tracker_kernel_name(i), &kernel, &test_error));
    assert_fails(gpurtc_tracker_kernel(tracker, "no_such", &kernel, &test_error),
                 GPURTC_ERROR_NOT_FOUND, "no_such");

    uint32_t words[4] = {7, 8, 0, 0}, offset = 2, count = 2;
    gpurtc_buffer *from = NULL, *to = NULL;
    assert_ok(gpurtc_buffer_create(device, sizeof words, words, &from, &test_error));
    assert_ok(gpurtc_buffer_create(device, sizeof words, words, &to, &test_error));
    void *addresses[] = {gpurtc_buffer_address(from), gpurtc_buffer_address(to)};
    gpurtc_argument arguments[] = {GPURTC_ARGUMENT(addresses[0]), GPURTC_ARGUMENT(addresses[1]),
                                   GPURTC_ARGUMENT(offset), GPURTC_ARGUMENT(count)};
    assert_ok(gpurtc_tracker_kernel(tracker, "copy_hits", &kernel, &test_error));
    assert_ok(gpurtc_kernel_launch(kernel, GPURTC_DESC(gpurtc_launch, .items = {count}), arguments,
                                   4, &test_error));
    assert_ok(gpurtc_buffer_read(to, 0, words, sizeof words, NULL, &test_error));
    assert_memory_equal(words, ((uint32_t[]){7, 8, 7, 8}), sizeof words);
    gpurtc_buffer_destroy(to);
    gpurtc_buffer_destroy(from);
}

static void the_first_bad_hit_is_named_and_the_tracker_carries_on(void **state)
{
    (void)state;
    struct toy_event *event = usual_event(28);
    event->z[900] = INFINITY;
    assert_fails(try_event(&event->hits), GPURTC_ERROR_ARGUMENT, "index 900", "not finite");
    event->x[800] = NAN;
    assert_fails(try_event(&event->hits), GPURTC_ERROR_ARGUMENT, "index 800", "not finite");
    event->layer[700] = TOY_LAYERS;
    assert_fails(try_event(&event->hits), GPURTC_ERROR_ARGUMENT, "index 700", "layer 12");
    event->y[600] = 5000;
    assert_fails(try_event(&event->hits), GPURTC_ERROR_ARGUMENT, "index 600", "from its layer");
    event->hits.error_rphi = event->hits.error_along = event->errors;
    event->errors[500] = -1;
    assert_fails(try_event(&event->hits), GPURTC_ERROR_ARGUMENT, "index 500", "error of -1");
    event->hits.count = 500;
    assert_true(track_event(event)->count > 50);
    free(event);
}

static void an_event_too_dense_to_search_is_refused(void **state)
{
    (void)state;
    /* The first crowds one cell; the others stay under that limit and explode in seeding. */
    static const int crowds[] = {5000, 900, 300, 100};
    for (size_t i = 0; i < sizeof crowds / sizeof crowds[0]; i++) {
        struct toy_event *event = toy_event_make((struct toy_options){.seed = 29, .particles = 1});
        for (size_t hit = 0, count = event->hits.count; hit < count; hit++)
            for (int copy = 0; copy < crowds[i]; copy++)
                toy_add_hit(event, event->x[hit], event->y[hit], event->z[hit], event->layer[hit],
                            TOY_NOISE);
        assert_fails(try_event(&event->hits), GPURTC_ERROR_LIMIT, "too dense", "volume");
        free(event);
    }
}

static void misuse_is_refused_with_its_cause(void **state)
{
    (void)state;
    struct toy_event *event = usual_event(30);
    gpurtc_hits hits = event->hits;
    hits.count = GPURTC_TRACKING_MAX_HITS + 1;
    assert_fails(try_event(&hits), GPURTC_ERROR_LIMIT, "4000001 hits");
    hits.error_rphi = event->errors;
    assert_fails(try_event(&hits), GPURTC_ERROR_ARGUMENT, "given together");
    hits.z = NULL;
    assert_fails(try_event(&hits), GPURTC_ERROR_ARGUMENT, "must all be given");
    hits.size = 0;
    assert_fails(try_event(&hits), GPURTC_ERROR_ARGUMENT, "size");

    gpurtc_tracker *refused = NULL;
    assert_fails(gpurtc_tracker_create(device, GPURTC_DESC(gpurtc_tracker_desc, .block_size = 2048),
                                       &refused, &test_error),
                 GPURTC_ERROR_LIMIT, "2048 threads");

    gpurtc_lane *lane = new_lane();
    const gpurtc_tracks *tracks;
    const gpurtc_tracking_observer unsized = {0};
    assert_fails(gpurtc_lane_observe(lane, &event->hits, &unsized, &tracks, &test_error),
                 GPURTC_ERROR_ARGUMENT, "observer's size");
    assert_fails(gpurtc_lane_collect(lane, &tracks, &test_error), GPURTC_ERROR_ARGUMENT,
                 "no event");
    assert_ok(gpurtc_lane_submit(lane, &event->hits, &test_error));
    assert_fails(gpurtc_lane_submit(lane, &event->hits, &test_error), GPURTC_ERROR_ARGUMENT,
                 "already");
    assert_same_tracks(collect(lane), track_event(event));
    gpurtc_lane_destroy(lane);
    free(event);
}

int test_lanes(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_with_no_hits_has_no_tracks),
        cmocka_unit_test(events_in_flight_together_give_what_each_gives_alone),
        cmocka_unit_test(an_event_does_not_depend_on_the_one_before),
        cmocka_unit_test(ties_are_broken_the_same_way_on_every_run),
        cmocka_unit_test(clones_never_share_a_hit),
        cmocka_unit_test(hits_in_device_memory_give_the_same_tracks),
        cmocka_unit_test(more_tracks_than_expected_grow_the_memory),
        cmocka_unit_test(more_seeds_and_candidates_than_expected_grow_the_memory),
        cmocka_unit_test(an_observer_sees_the_work_and_changes_nothing),
        cmocka_unit_test(a_listed_kernel_can_be_fetched_and_launched),
        cmocka_unit_test(the_first_bad_hit_is_named_and_the_tracker_carries_on),
        cmocka_unit_test(an_event_too_dense_to_search_is_refused),
        cmocka_unit_test(misuse_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests_name("lanes", tests, NULL, NULL);
}
