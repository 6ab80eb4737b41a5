/* printf is built into every compiler. */
#pragma once

#include <stddef.h>
