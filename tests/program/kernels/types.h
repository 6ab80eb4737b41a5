#ifndef GPURTC_TESTS_PROGRAM_TYPES_H
#define GPURTC_TESTS_PROGRAM_TYPES_H

#include <stdint.h>

enum shade {
    SHADE_DARK,
    SHADE_LIGHT = 5
};

struct pair {
    int8_t tag;
    double value;
};

struct geometry {
    enum shade shade;
    struct pair pairs[2];
    uint16_t grid[2][3];
};

#endif
