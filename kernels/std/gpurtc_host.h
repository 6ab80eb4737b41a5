/* Stands in for a header that only the host can use, with the basics that most of those bring. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
#include <cstdint>
#include <utility>
#endif
