/* Grows a seed of the line search: through its hits and on towards rising z, then through them
 * again and on the other way. Hits and holes score as in walk.h. */
#ifndef TRACKING_LINE_GROWTH_H
#define TRACKING_LINE_GROWTH_H

#include "bids.h"
#include "line_filter.h"
#include "scene.h"

GPURTC_FUNCTION struct innovation take_on_line(const struct scene *scene, struct line_filter *line,
                                               struct tracking_hit hit)
{
    layer_pointer layer = &scene->setup->layers[hit.tag >> TAG_SHIFT];
    struct error_axes axes = axes_in_xy(
        error_axes_of(scene->input, &scene->event, layer, hit.tag & HIT_MASK), layer, hit);
    move_line(line, hit.z);
    struct innovation innovation =
        factors_update(&line->state, hit.x - line->origin.x, hit.y - line->origin.y, axes);
    scatter_line(scene->setup, line, layer);
    return innovation;
}

GPURTC_FUNCTION float score_on_plane(const struct scene *scene, struct innovation innovation,
                                     struct tracking_hit hit)
{
    uint32_t index = hit.tag >> TAG_SHIFT;
    float density = flat_density(&scene->indices[index], &scene->setup->layers[index], hit);
    return student_score(innovation.chi2, 2.0f * GPURTC_PI * innovation.area * density);
}

/* The free hit that fits best, for a line that is at the layer. */
GPURTC_FUNCTION struct tracking_hit best_on_plane(const struct scene *scene,
                                                  const struct line_filter *line, uint32_t index)
{
    layer_pointer layer = &scene->setup->layers[index];
    struct resolution sigma =
        in_x_and_y(layer, searched_resolution(scene->setup, &scene->event, scene->tally, index));
    const struct factors *state = &line->state;
    float variance_x = factors_covariance(state, LINE_X, LINE_X) + gpurtc_square(sigma.rphi);
    float variance_y = factors_covariance(state, LINE_Y, LINE_Y) + gpurtc_square(sigma.along);
    struct tracking_hit best = line_point(line, line->z);
    struct window window = flat_window_of(
        layer, best.x, best.y,
        sqrtf(GATE_CHI2 * variance_x) + layer->half_thickness * fabsf(state->values[LINE_SLOPE_X]),
        sqrtf(GATE_CHI2 * variance_y) + layer->half_thickness * fabsf(state->values[LINE_SLOPE_Y]));
    float least = GATE_CHI2;
    for (uint32_t column = window.first_column; column <= window.last_column; column++) {
        struct span span = free_hits_in(&scene->indices[index], &window, column);
        for (uint32_t place = span.begin; place < span.end; place++) {
            struct tracking_hit hit = scene->hits[place];
            struct tracking_hit expected = line_point(line, hit.z);
            float chi2 = gpurtc_square(hit.x - expected.x) / variance_x +
                         gpurtc_square(hit.y - expected.y) / variance_y;
            if (chi2 < least || (chi2 == least && hit.tag < best.tag)) {
                least = chi2;
                best = hit;
            }
        }
    }
    return best;
}

/* True if the layer has hits on both sides of a point in x. A plane may cover less than its square,
 * as each half of a vertex detector does, and then a crossing beside it is no hole. */
GPURTC_FUNCTION bool is_covered(const struct scene *scene, uint32_t index,
                                struct tracking_hit point)
{
    GPURTC_GLOBAL const struct tracking_layer_index *cells = &scene->indices[index];
    uint32_t column =
        flat_window_of(&scene->setup->layers[index], point.x, point.y, 0.0f, 0.0f).first_column;
    return cell_start(cells, (column + 1u) * GRID_ROWS) > 0 &&
           cell_start(cells, column * GRID_ROWS) < cell_start(cells, GRID_CELLS);
}

/* Takes the layer's best hit if that is better than a hole. */
GPURTC_FUNCTION bool take_from_plane(const struct scene *scene, struct line_filter *line,
                                     uint32_t index, struct progress *now, uint32_t *hits)
{
    struct tracking_hit hit = best_on_plane(scene, line, index);
    if (hit.tag == NO_HIT)
        return false;
    struct line_filter with_hit = *line;
    float score = score_on_plane(scene, take_on_line(scene, &with_hit, hit), hit);
    float worth = score - scene->setup->layers[index].hole_score;
    if (!(worth > 0.0f))
        return false;
    *line = with_hit;
    hits[now->hit_count++] = with_worth(hit.tag, worth);
    now->layers++;
    now->score += score;
    return true;
}

/* Walks on from layer `from`, and leaves `best` at the best place for the track to end. */
GPURTC_FUNCTION void walk_planes(const struct scene *scene, struct line_filter *line, uint32_t from,
                                 int32_t direction, struct progress *best, uint32_t *hits)
{
    struct progress now = *best;
    float stop_score = 0.0f;
    uint32_t misses = 0;
    for (uint32_t index = from + (uint32_t)direction;
         index < scene->setup->layer_count && misses <= MAX_LINE_HOLES_IN_ROW &&
         now.hit_count < CANDIDATE_HITS;
         index += (uint32_t)direction) {
        layer_pointer layer = &scene->setup->layers[index];
        struct tracking_hit point = line_point(line, layer->position);
        float margin = margin_at(layer, point.x, point.y, point.z);
        if (margin < -EDGE_REACH)
            continue;
        move_line(line, layer->position);
        if (take_from_plane(scene, line, index, &now, hits)) {
            misses = 0;
            if (now.score > best->score + STOP_SCORE) {
                *best = now;
                stop_score = 0.0f;
            }
            continue;
        }
        misses += scene->indices[index].hit_count != 0 ? 1u : 0u;
        if (margin > 0.0f && is_covered(scene, index, point)) {
            now.score += layer->hole_score;
            stop_score = STOP_SCORE;
        }
        if (margin > 0.0f)
            scatter_line(scene->setup, line, layer);
    }
    best->score += stop_score;
}

GPURTC_FUNCTION bool grow_line(const struct scene *scene, pass_pointer pass,
                               struct tracking_seed seed, uint32_t *hits, struct grown *grown)
{
    struct progress progress = {0.0f, SEED_HITS, SEED_HITS, 0};
    struct tracking_hit middle = scene->hits[seed.hits[1]];
    GPURTC_NO_UNROLL
    for (int32_t direction = 1; direction >= -1; direction -= 2) {
        struct tracking_hit first = scene->hits[direction > 0 ? seed.hits[0] : seed.hits[2]];
        struct tracking_hit last = scene->hits[direction > 0 ? seed.hits[2] : seed.hits[0]];
        struct line_filter line;
        start_line(&line, first, middle);
        take_on_line(scene, &line, first);
        take_on_line(scene, &line, middle);
        struct innovation third = take_on_line(scene, &line, last);
        if (direction > 0) {
            uint32_t index = first.tag >> TAG_SHIFT;
            layer_pointer layer = &scene->setup->layers[index];
            progress.score =
                score_on_plane(scene, third, last) +
                pair_score(pass, middle.z - first.z,
                           searched_resolution(scene->setup, &scene->event, scene->tally, index),
                           flat_density(&scene->indices[index], layer, first));
        }
        walk_planes(scene, &line, last.tag >> TAG_SHIFT, direction, &progress, hits);
    }
    GPURTC_UNROLL
    for (uint32_t k = 0; k < SEED_HITS; k++)
        hits[k] = with_worth(scene->hits[seed.hits[k]].tag, SEED_HIT_WORTH);
    grown->progress = progress;
    grown->q_over_pt = 0.0f;
    return progress.score >= pass->min_quality && progress.layers >= pass->min_layers;
}

#endif
