/* A growing list of numbers, and what sums it up. With no numbers, each figure is NaN. */
#ifndef TRACK_STATISTICS_H
#define TRACK_STATISTICS_H

#include <jansson.h>

/* Starts as {0}. */
struct sample {
    double *values;
    size_t count;
};

void sample_add(struct sample *sample, double value);
void sample_free(struct sample *sample);

double sample_mean(const struct sample *sample);
double sample_deviation(const struct sample *sample);
/* Sorts the values. The median is at 0.5. */
double sample_quantile(struct sample *sample, double fraction);

/* NaN where there is nothing to take a share of. */
double share_of(double part, double whole);
/* Null for what is not finite. */
json_t *json_figure(double value);
/* An object's number, or NaN. */
double figure_of(const json_t *object, const char *key);

#endif
