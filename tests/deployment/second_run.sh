#!/bin/bash
# A second run does nothing but read the cache, on whichever device is present.
# shellcheck source=tests/deployment/common.sh
source "$(dirname "$0")/common.sh"

GPURTC_CACHE_DISABLE=1 needs_device

echo "a first run starts a worker"
witnessed "$TEST_SAXPY"
compiled
says 'a worker was started'

echo "a second run compiles nothing, loads no compiler, starts no worker and unpacks no source"
witnessed "$TEST_SAXPY"
compiled_nothing
never_says 'witness:'

echo "another math mode compiles again, in the process if there is no worker"
GPURTC_NO_FAST_MATH=1 GPURTC_WORKER=/nonexistent witnessed "$TEST_SAXPY"
compiled
says 'something was unpacked'
! grep -q 'using CUDA' out || says 'a compiler was loaded'
