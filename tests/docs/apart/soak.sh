# shellcheck shell=bash
needs nvcc /usr/bin/redis-server
mkdir -p build/tools
ln -s "$TEST_BUILD_DIR/tools/worker" build/tools
script build/tests/store/test-store-farm-soak <<'END'
exec "$TEST_BUILD_DIR/tests/store/test-store-farm-soak" "$1" $(($2 / 200)) "${@:3}"
END
