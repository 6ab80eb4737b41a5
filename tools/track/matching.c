#include "matching.h"

#include "memory.h"

#include <inttypes.h>

enum {
    LEAST_JUDGED_HITS = 3
};

struct link {
    int64_t track_id, particle_id;
    double weight;
};

static int compare_by_particle(const void *left, const void *right)
{
    return compare_ids(&((const struct link *)left)->particle_id,
                       &((const struct link *)right)->particle_id);
}

static int compare_by_track(const void *left, const void *right)
{
    int order = compare_ids(left, right);
    return order ? order : compare_by_particle(left, right);
}

static gpurtc_status link_hits(const struct truth *truth, const struct reconstruction *found,
                               const char *name, struct link *links, gpurtc_error **error)
{
    size_t missing = 0;
    int64_t example = 0;
    for (size_t i = 0; i < truth->label_count; i++) {
        const struct label *label = &truth->labels[i];
        const struct assignment *assignment =
            find_id(label->hit_id, found->assignments, found->assignment_count, sizeof *assignment);
        if (assignment)
            links[i] = (struct link){assignment->track_id, label->particle_id, label->weight};
        else if (missing++ == 0)
            example = label->hit_id;
    }
    if (missing == 0)
        return GPURTC_OK;
    return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, "check that the files are of one event",
                            "%s: %zu labelled hits are not listed, such as hit_id %" PRId64, name,
                            missing, example);
}

static void gather_particles(const struct truth *truth, struct link *links,
                             struct matching *matching)
{
    qsort(links, truth->label_count, sizeof *links, compare_by_particle);
    struct particle_match *match = NULL;
    for (const struct link *link = links; link < links + truth->label_count; link++) {
        matching->weight += link->weight;
        if (link->particle_id == 0)
            continue;
        if (!match || match->id != link->particle_id) {
            matching->particles =
                tool_grow(matching->particles, matching->particle_count, sizeof *match);
            match = &matching->particles[matching->particle_count++];
            *match = (struct particle_match){
                .id = link->particle_id,
                .particle = find_id(link->particle_id, truth->particles, truth->particle_count,
                                    sizeof(struct particle))};
        }
        match->hits++;
        match->weight += link->weight;
    }
}

/* The links are one track's, sorted by particle, so a majority must hold the middle one. */
static struct track_match match_track(struct matching *matching, const struct link *links,
                                      size_t count)
{
    struct track_match track = {.id = links[0].track_id, .hits = count};
    int64_t particle_id = links[count / 2].particle_id;
    size_t common = 0;
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        common += links[i].particle_id == particle_id;
        weight += links[i].particle_id == particle_id ? links[i].weight : 0;
    }
    if (2 * common > count)
        track.majority = find_id(particle_id, matching->particles, matching->particle_count,
                                 sizeof *track.majority);
    if (!track.majority)
        return track;
    track.majority->claimants += count >= LEAST_JUDGED_HITS;
    if (2 * common > track.majority->hits) {
        track.majority->track_id = track.id;
        track.majority->won = weight;
        matching->won += weight;
    }
    return track;
}

static enum verdict judge(const struct track_match *track)
{
    if (track->hits < LEAST_JUDGED_HITS)
        return VERDICT_SHORT;
    if (!track->majority)
        return VERDICT_FAKE;
    if (track->majority->track_id == track->id)
        return VERDICT_MATCHED;
    return track->majority->claimants > 1 ? VERDICT_CLONE : VERDICT_PARTIAL;
}

static void gather_tracks(struct link *links, size_t count, struct matching *matching)
{
    qsort(links, count, sizeof *links, compare_by_track);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && links[end].track_id == links[first].track_id)
            end++;
        if (links[first].track_id == 0)
            continue;
        matching->tracks =
            tool_grow(matching->tracks, matching->track_count, sizeof *matching->tracks);
        matching->tracks[matching->track_count++] =
            match_track(matching, &links[first], end - first);
    }
    for (size_t i = 0; i < matching->track_count; i++) {
        matching->tracks[i].verdict = judge(&matching->tracks[i]);
        matching->verdicts[matching->tracks[i].verdict]++;
    }
}

gpurtc_status matching_create(const struct truth *truth, const struct reconstruction *found,
                              const char *name, struct matching *matching, gpurtc_error **error)
{
    *matching = (struct matching){0};
    struct link *links = allocate(truth->label_count, sizeof *links);
    gpurtc_status status = link_hits(truth, found, name, links, error);
    if (!status) {
        gather_particles(truth, links, matching);
        gather_tracks(links, truth->label_count, matching);
    }
    free(links);
    return status;
}

void matching_free(struct matching *matching)
{
    free(matching->particles);
    free(matching->tracks);
    *matching = (struct matching){0};
}

double matching_score(const struct matching *matching)
{
    return matching->weight > 0 ? matching->won / matching->weight : 0;
}

double matching_unmatched(const struct matching *matching)
{
    size_t judged = matching->track_count - matching->verdicts[VERDICT_SHORT];
    return judged ? (double)(judged - matching->verdicts[VERDICT_MATCHED]) / (double)judged : 0;
}
