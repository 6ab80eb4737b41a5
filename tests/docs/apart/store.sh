# shellcheck shell=bash
needs "$TEST_BUILD_DIR/tools/bench/bench-store"
shortens build/tools/bench/bench-store 500
mkdir build/tools/cache
ln -s "$(command -v gpurtc-cache)" build/tools/cache
has_simulation
./simulation
cp "$(gpurtc-cache list --json | jq -r '.entries[0].path')" ENTRY_FILE

finish() { grep -E '^hit \(median\)( +[0-9.]+){3}$' printed; }
