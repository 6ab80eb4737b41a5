#!/bin/bash
# Looking into a cache of three entries, looking after it and moving it.
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/common.sh"
has_compiler NVRTC || skip "no NVRTC"

write_sources
echo '__global__ void noisy() { int unused; }' >noisy.cu
cache warm scale.cu -I include -D FACTOR=5 --arch sm_80,sm_90
cache warm noisy.cu --arch sm_90

# Sets `path` and `key` to the entry for sm_80.
fill() {
    cp -a "$scratch/cache" cache
    cache list --target sm_80 --json
    path=$(field '.entries[0].path')
    key=$(field '.entries[0].key')
}

# counts NUMBER FILTER...
counts() {
    cache list --json "${@:2}"
    holds ".entries | length == $1"
}

test_list_filters_by_name_target_and_age() {
    fill
    counts 3
    counts 2 --name 'SCA*'
    counts 1 --name noisy
    counts 2 --target hopper
    counts 3 --arch 'sm_*'
    counts 0 --name noisy --target 8.0
    touch -d '10 days ago' "$path"
    counts 1 --older-than 1w
    counts 2 --newer-than 2d
    cache list
    prints "^${key:0:12}  scale +sm_80 +scale .* 10 days ago$"
}

test_show_gives_what_an_entry_was_built_from() {
    fill
    cache show "${key:0:6}" --json
    holds '.target == "sm_80" and (.compiler | startswith("NVRTC")) and .compile_ms > 0'
    holds 'any(.options[]; . == "-DFACTOR=5") and any(.files | keys[]; endswith("offset.h"))'
    holds '.resources[0] | .kernel == "scale" and .registers > 0'
    cache list --name noisy --json
    cache show "$(field '.entries[0].key')"
    prints 'unused'
}

test_stats_add_up_to_the_listing() {
    fill
    cache list --json
    local bytes milliseconds
    bytes=$(field '[.entries[].bytes] | add')
    milliseconds=$(field '[.entries[].compile_ms] | add')
    cache stats --json
    holds ".entries == 3 and .bytes == $bytes and .compile_ms == $milliseconds"
    holds '[.by_target[] | [.target, .entries]] == [["sm_80", 1], ["sm_90", 2]]'
    holds '[.by_name[].entries] == [1, 2]'
}

test_verify_fails_on_damage_until_it_is_repaired() {
    fill
    cache verify
    printf 'junk' | dd of="$path" bs=1 seek=300 conv=notrunc status=none
    exits 1 verify --json
    holds ".sound == 2 and .damaged == 1 and .problems[0].key == \"$key\""
    cache list
    prints "^${key:0:12} +\(damaged\)"
    exits 1 extract "$key" -o code
    cache verify --repair
    [[ ! -e $path ]] || fail "the damaged entry is still there"
    cache verify
}

test_prune_takes_the_oldest_and_a_dry_run_takes_nothing() {
    fill
    touch -d '10 days ago' "$path"
    cache prune --older-than 7d --dry-run --json
    holds ".removed == 1 and .kept == 2 and .keys == [\"$key\"]"
    GPURTC_CACHE_MAX_SIZE=1OOG exits 1 prune --older-than 7d
    says 'nothing is pruned.*1OOG'
    counts 3
    cache prune --max-size "$(field '([.entries[].bytes / 4096 | ceil] | add) * 4096 - 1')"
    [[ ! -e $path ]] || fail "the oldest entry stayed"
    counts 2
    cache prune --max-size 0
    counts 0
}

test_clear_leaves_other_files() {
    fill
    echo mine >cache/notes.txt
    cache clear --json
    holds '.removed == 3'
    counts 0
    [[ $(<cache/notes.txt) == mine ]] || fail "a stranger's file went"
}

test_an_archive_is_imported_or_read_as_a_tier() {
    fill
    cache export --target sm_90 -o hopper.archive --json
    holds '.entries == 2'
    export GPURTC_CACHE_DIR=$PWD/node GPURTC_NO_COMPILE=1
    GPURTC_CACHE_PATH=$PWD/hopper.archive cache warm scale.cu -I include -D FACTOR=5 --arch sm_90
    GPURTC_CACHE_PATH=$PWD/hopper.archive counts 2
    holds 'all(.entries[]; .read_only)'
    counts 0
    cache import hopper.archive --json
    holds '.added == 2 and .present == 0'
    "$TEST_CACHE" export --cache-dir cache -o - | cache import - --json
    holds '.added == 1 and .present == 2'
    cache warm scale.cu -I include -D FACTOR=5 --arch sm_80,sm_90
}

test_a_damaged_archive_imports_nothing() {
    fill
    cache export -o whole.archive
    export GPURTC_CACHE_DIR=$PWD/node
    head -c -20 whole.archive >cut.archive
    cp whole.archive flipped.archive
    printf 'junk' | dd of=flipped.archive bs=1 seek=$(($(stat -c %s whole.archive) / 2)) \
        conv=notrunc status=none
    local archive
    for archive in cut.archive flipped.archive scale.cu absent; do
        exits 1 import $archive
        says $archive
        counts 0
    done
    GPURTC_CACHE_PATH=cut.archive exits 1 verify
    prints '^damaged +\(whole tier\) .*cut.archive'
}

run_tests
