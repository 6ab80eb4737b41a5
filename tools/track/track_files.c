#include "track_files.h"

#include "csv_input.h"
#include "event_files.h"
#include "lines.h"
#include "memory.h"

#include <inttypes.h>

const char *const parameter_names[] = {"d0", "z0", "phi", "theta", "q_over_p"};

/* ---- Writing ---- */

void write_tracks_header(FILE *file)
{
    fputs("event_id,hit_id,track_id\n", file);
}

void write_tracks(FILE *file, const struct event *event, const gpurtc_tracks *tracks)
{
    for (size_t i = 0; i < event->count; i++)
        fprintf(file, "%" PRId64 ",%" PRId64 ",%u\n", event->id, event->hits[i].id,
                tracks->track_of_hit[i]);
}

void write_params_header(FILE *file)
{
    fputs("event_id,track_id,hits", file);
    for (size_t i = 0; i < PARAMETER_COUNT; i++)
        fprintf(file, ",%s", parameter_names[i]);
    for (size_t row = 0; row < PARAMETER_COUNT; row++)
        for (size_t column = 0; column <= row; column++)
            fprintf(file, ",cov_%s_%s", parameter_names[row], parameter_names[column]);
    fputs(",chi2,ndf\n", file);
}

void write_params(FILE *file, const struct event *event, const gpurtc_tracks *tracks)
{
    for (size_t i = 0; i < tracks->count; i++) {
        const gpurtc_track *track = &tracks->tracks[i];
        fprintf(file, "%" PRId64 ",%zu,%u,%.9g,%.9g,%.9g,%.9g,%.9g", event->id, i + 1,
                track->hit_count, track->d0, track->z0, track->phi, track->theta, track->q_over_p);
        for (size_t j = 0; j < LENGTH(track->covariance); j++)
            fprintf(file, ",%.9g", track->covariance[j]);
        fprintf(file, ",%.9g,%u\n", track->chi2, track->ndf);
    }
}

/* ---- Reading ---- */

struct event_filter {
    int64_t wanted;
    int64_t kept; /* the first event met, until the wanted one turns up */
    bool has_rows, has_others;
    struct reconstruction *found;
};

/* Says whether to keep a row, whose first cell is its event. May forget the `*count` kept so far.
 */
static bool filter_keeps(struct event_filter *filter, const struct row *row, size_t *count)
{
    int64_t id = row->cells[0].integer;
    filter->has_others |= filter->has_rows && id != filter->kept;
    if (!filter->has_rows || (id == filter->wanted && id != filter->kept)) {
        filter->kept = id;
        *count = 0;
    }
    filter->has_rows = true;
    return id == filter->kept;
}

static gpurtc_status read_event(const char *path, const struct column *columns, row_visitor *visit,
                                int64_t event_id, struct reconstruction *found,
                                gpurtc_error **error)
{
    struct event_filter filter = {.wanted = event_id, .found = found};
    gpurtc_status status = csv_read(path, columns, visit, &filter, error);
    /* Event 0 is what `run` calls a file with no number in its name. */
    if (!status && !filter.has_others && filter.kept != 0 && event_id != NO_EVENT_ID &&
        filter.kept != event_id)
        tool_note("warning: %s holds event %" PRId64 ", which is scored as event %" PRId64,
                  input_name(path), filter.kept, event_id);
    if (status || !filter.has_others || filter.kept == event_id)
        return status;
    if (event_id == NO_EVENT_ID)
        return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, "choose one with --event",
                                "%s holds several events", input_name(path));
    return gpurtc_error_set(error, GPURTC_ERROR_FORMAT, "choose one with --event",
                            "%s holds several events, but not event %" PRId64, input_name(path),
                            event_id);
}

static const struct column assignment_columns[] = {
    {"event_id", COLUMN_INTEGER | COLUMN_OPTIONAL},
    {"hit_id", COLUMN_INTEGER},
    {"track_id", COLUMN_INTEGER},
    {0},
};

static gpurtc_status take_assignment(void *user, const struct row *row, gpurtc_error **error)
{
    struct event_filter *filter = user;
    struct reconstruction *found = filter->found;
    if (!filter_keeps(filter, row, &found->assignment_count))
        return GPURTC_OK;
    struct assignment assignment = {row->cells[1].integer, row->line, row->cells[2].integer};
    found->assignments = tool_grow(found->assignments, found->assignment_count, sizeof assignment);
    found->assignments[found->assignment_count] = assignment;
    return row_check_count(row, found->assignment_count++, error);
}

gpurtc_status read_tracks(const char *path, int64_t event_id, struct reconstruction *found,
                          gpurtc_error **error)
{
    gpurtc_status status =
        read_event(path, assignment_columns, take_assignment, event_id, found, error);
    return status ? status
                  : sort_rows(found->assignments, found->assignment_count,
                              sizeof(struct assignment), path, "hit_id", error);
}

enum {
    FIRST_VALUE = 2,
    FIRST_VARIANCE = FIRST_VALUE + PARAMETER_COUNT
};

static const struct column fit_columns[] = {
    {"event_id", COLUMN_INTEGER | COLUMN_OPTIONAL},
    {"track_id", COLUMN_INTEGER},
    [FIRST_VALUE] = {"d0", COLUMN_REAL},
    {"z0", COLUMN_REAL},
    {"phi", COLUMN_REAL},
    {"theta", COLUMN_REAL},
    {"q_over_p", COLUMN_REAL},
    [FIRST_VARIANCE] = {"cov_d0_d0", COLUMN_REAL},
    {"cov_z0_z0", COLUMN_REAL},
    {"cov_phi_phi", COLUMN_REAL},
    {"cov_theta_theta", COLUMN_REAL},
    {"cov_q_over_p_q_over_p", COLUMN_REAL},
    {0},
};

static gpurtc_status take_fit(void *user, const struct row *row, gpurtc_error **error)
{
    struct event_filter *filter = user;
    struct reconstruction *found = filter->found;
    if (!filter_keeps(filter, row, &found->fit_count))
        return GPURTC_OK;
    struct fit fit = {.track_id = row->cells[1].integer, .line = row->line};
    for (size_t i = 0; i < PARAMETER_COUNT; i++) {
        fit.values[i] = row->cells[FIRST_VALUE + i].real;
        fit.variances[i] = row->cells[FIRST_VARIANCE + i].real;
    }
    found->fits = tool_grow(found->fits, found->fit_count, sizeof fit);
    found->fits[found->fit_count] = fit;
    return row_check_count(row, found->fit_count++, error);
}

gpurtc_status read_params(const char *path, int64_t event_id, struct reconstruction *found,
                          gpurtc_error **error)
{
    gpurtc_status status = read_event(path, fit_columns, take_fit, event_id, found, error);
    return status ? status
                  : sort_rows(found->fits, found->fit_count, sizeof(struct fit), path, "track_id",
                              error);
}

struct reconstruction reconstruction_create(const struct event *event, const gpurtc_tracks *tracks)
{
    struct reconstruction found = {allocate(event->count, sizeof(struct assignment)), event->count,
                                   allocate(tracks->count, sizeof(struct fit)), tracks->count};
    for (size_t i = 0; i < event->count; i++)
        found.assignments[i] =
            (struct assignment){.hit_id = event->hits[i].id, .track_id = tracks->track_of_hit[i]};
    for (size_t i = 0; i < tracks->count; i++) {
        const gpurtc_track *track = &tracks->tracks[i];
        found.fits[i] = (struct fit){
            .track_id = (int64_t)i + 1,
            .values = {track->d0, track->z0, track->phi, track->theta, track->q_over_p}};
        for (size_t j = 0; j < PARAMETER_COUNT; j++)
            found.fits[i].variances[j] = track->covariance[j * (j + 3) / 2];
    }
    return found;
}

void reconstruction_free(struct reconstruction *found)
{
    free(found->assignments);
    free(found->fits);
    *found = (struct reconstruction){0};
}
