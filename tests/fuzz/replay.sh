#!/bin/bash
# Every fuzz target takes its seeds. Usage: replay.sh BUILD_FOLDER TARGET...
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$(dirname "$0")/seeds.sh" "$1" "$scratch/seeds"
for target in "${@:2}"; do
    "$1/tests/fuzz/fuzz-$target" "$scratch/seeds/$target"/*
done
