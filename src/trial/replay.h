/* Running a captured launch again, with the original or with a candidate.
 *
 * Its regions get new addresses, and whatever pointed into them is changed to match. After a
 * failure of the driver all that follows is passed over, and the rig's visit has the cause. */
#ifndef GPURTC_TRIAL_REPLAY_H
#define GPURTC_TRIAL_REPLAY_H

#include "runtime/driver.h"
#include "trial/search.h"

/* What all replays on a device use. */
struct rig {
    gpurtc_device *device;
    struct visit visit; /* lasts as long as the process */
    driver_stream stream;
    driver_event start, end;
    driver_function compare, pause;
    driver_address findings;
};

/* Takes the first device of that model. */
gpurtc_status rig_open(const char *model, struct rig *rig, gpurtc_error **error);

/* How far floats may differ. */
struct tolerance {
    double relative;
    uint32_t width; /* 4 or 8 bytes */
};

struct run {
    char *to;
    const char *from;
    uint64_t size;
};

/* Queues the comparison of `to` with `from`. */
void rig_compare(struct rig *rig, struct run run, struct tolerance tolerance);
/* Waits, and gives the worst of the comparisons since the last call. */
enum likeness rig_likeness(struct rig *rig);
/* Keeps the device busy, so that the host's time to queue a launch is not measured. */
void rig_pause(struct rig *rig);

/* A region's copies on the device. */
struct copies {
    char *allocation;
    char *working, *before;
    char *after; /* NULL if the original leaves it as it was */
};

/* The original, or a candidate. */
struct runner {
    driver_function function;
    struct regrouping regrouping;
};

struct replay {
    struct rig *rig;
    const struct capture *capture;
    struct copies *copies;
    uint32_t *words;
    void **arguments;
    bool has_output;
    double seconds; /* of the last check's launch */
};

/* `module` is the original's. Returns why it cannot be replayed, or NULL. Close it either way. */
const char *replay_open(struct replay *replay, const struct goals *goals, const char *folder,
                        driver_module module);
void replay_close(struct replay *replay);
/* Runs the original, and keeps what it writes. */
void replay_expect(struct replay *replay, struct runner original);
enum likeness replay_check(struct replay *replay, struct runner runner, struct tolerance tolerance);
/* In seconds. It must follow a check of this replay that found no difference. */
double replay_time(struct replay *replay, struct runner runner);

#endif
