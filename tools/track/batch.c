#include "batch.h"

#include "common/progress.h"
#include "display.h"
#include "event_files.h"
#include "lines.h"
#include "session.h"
#include "track_files.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>

struct queue {
    const struct batch *batch;
    atomic_size_t next_to_read;
    pthread_mutex_t mutex;
    pthread_cond_t turn_ended;
    /* Under the mutex. */
    size_t next_to_write;
    int64_t *ids; /* those in the files' names, then those written; the two sets point here */
    void *written_ids, *named_ids;
    int64_t least_free_id;
    struct batch_totals totals;
    gpurtc_error *error;
};

struct job {
    size_t index;
    struct event event;
    const gpurtc_tracks *tracks;
    double milliseconds;
    gpurtc_error *error;
};

static void track_file(const struct batch *batch, gpurtc_lane **lane, struct job *job)
{
    const char *path = batch->paths[job->index];
    if (job->index == 0) {
        job->event = *batch->first;
        *batch->first = (struct event){0};
    } else if (read_hits(path, batch->setup->detector, &job->event, &job->error)) {
        return;
    }
    gpurtc_hits hits = event_columns(&job->event, &batch->setup->conditions);
    gpurtc_error *error = NULL;
    if ((*lane || !gpurtc_lane_create(batch->tracker, lane, &error)) &&
        !gpurtc_lane_reserve(*lane, hits.count, &error))
        track_timed(*lane, &hits, &job->tracks, &job->milliseconds, &error);
    if (error)
        gpurtc_error_set(&job->error, gpurtc_error_status(error), NULL, "%s: %s", input_name(path),
                         gpurtc_error_message(error));
    gpurtc_error_destroy(error);
    event_columns_free(&hits);
}

/* From the file's column, else its name, else the least that is free. No two events share one. */
static int64_t choose_id(struct queue *queue, const struct job *job)
{
    int64_t *id = &queue->ids[queue->batch->count + job->index];
    int64_t own = job->event.id != NO_EVENT_ID ? job->event.id : queue->ids[job->index];
    *id = own;
    while (*id == NO_EVENT_ID || tfind(id, &queue->written_ids, compare_ids) ||
           (*id != own && tfind(id, &queue->named_ids, compare_ids)))
        *id = queue->least_free_id++;
    if (own != NO_EVENT_ID && *id != own)
        tool_note("%s is a second event %" PRId64 ", so it is written as event %" PRId64,
                  input_name(queue->batch->paths[job->index]), own, *id);
    tool_need(tsearch(id, &queue->written_ids, compare_ids));
    return *id;
}

static void write_job(struct queue *queue, struct job *job)
{
    const struct batch *batch = queue->batch;
    job->event.id = choose_id(queue, job);
    write_tracks(batch->tracks, &job->event, job->tracks);
    if (batch->params)
        write_params(batch->params, &job->event, job->tracks);
    if (batch->plot && job->index == 0)
        draw_event(batch->plot, batch->setup->detector, &job->event, job->tracks);
    queue->totals.hits += job->event.count;
    queue->totals.tracks += job->tracks->count;
    queue->totals.milliseconds += job->milliseconds;
    if (batch->count > 1)
        progress_show("Tracking", job->index + 1, batch->count);
}

static void finish_in_turn(struct queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->mutex);
    while (queue->next_to_write != job->index)
        pthread_cond_wait(&queue->turn_ended, &queue->mutex);
    if (queue->error)
        gpurtc_error_destroy(job->error);
    else if (job->tracks && !job->error)
        write_job(queue, job);
    else
        queue->error = job->error;
    if (queue->error || ferror(queue->batch->tracks))
        queue->next_to_read = queue->batch->count;
    queue->next_to_write++;
    pthread_cond_broadcast(&queue->turn_ended);
    pthread_mutex_unlock(&queue->mutex);
}

static void *work(void *user)
{
    struct queue *queue = user;
    gpurtc_lane *lane = NULL;
    for (size_t index; (index = queue->next_to_read++) < queue->batch->count;) {
        struct job job = {.index = index};
        track_file(queue->batch, &lane, &job);
        finish_in_turn(queue, &job);
        event_free(&job.event);
    }
    gpurtc_lane_destroy(lane);
    return NULL;
}

static void keep_id(void *id)
{
    (void)id;
}

gpurtc_status batch_run(const struct batch *batch, struct batch_totals *totals,
                        gpurtc_error **error)
{
    struct queue queue = {.batch = batch,
                          .mutex = PTHREAD_MUTEX_INITIALIZER,
                          .turn_ended = PTHREAD_COND_INITIALIZER,
                          .ids = allocate(2 * batch->count, sizeof(int64_t))};
    for (size_t i = 0; i < batch->count; i++) {
        queue.ids[i] = event_id_of_path(batch->paths[i]);
        tool_need(tsearch(&queue.ids[i], &queue.named_ids, compare_ids));
    }
    write_tracks_header(batch->tracks);
    if (batch->params)
        write_params_header(batch->params);

    /* A thread that cannot be started only leaves its share to the others. */
    pthread_t *threads = allocate(batch->in_flight, sizeof *threads);
    size_t started = 0;
    while (started + 1 < batch->in_flight && started + 1 < batch->count &&
           pthread_create(&threads[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    while (started > 0)
        pthread_join(threads[--started], NULL);

    free(threads);
    tdestroy(queue.written_ids, keep_id);
    tdestroy(queue.named_ids, keep_id);
    free(queue.ids);
    *totals = queue.totals;
    *error = queue.error;
    return gpurtc_error_status(queue.error);
}
