#include "statistics.h"

#include "common/tool.h"

#include <math.h>

void sample_add(struct sample *sample, double value)
{
    sample->values = tool_grow(sample->values, sample->count, sizeof value);
    sample->values[sample->count++] = value;
}

void sample_free(struct sample *sample)
{
    free(sample->values);
    *sample = (struct sample){0};
}

double sample_mean(const struct sample *sample)
{
    double sum = 0;
    for (size_t i = 0; i < sample->count; i++)
        sum += sample->values[i];
    return share_of(sum, (double)sample->count);
}

double sample_deviation(const struct sample *sample)
{
    double mean = sample_mean(sample), sum = 0;
    for (size_t i = 0; i < sample->count; i++)
        sum += (sample->values[i] - mean) * (sample->values[i] - mean);
    return sqrt(share_of(sum, (double)sample->count - 1));
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double sample_quantile(struct sample *sample, double fraction)
{
    if (sample->count == 0)
        return NAN;
    qsort(sample->values, sample->count, sizeof *sample->values, compare_values);
    double place = fraction * (double)(sample->count - 1);
    double below = sample->values[(size_t)place], above = sample->values[(size_t)ceil(place)];
    return below + (place - floor(place)) * (above - below);
}

double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

json_t *json_figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

double figure_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}
