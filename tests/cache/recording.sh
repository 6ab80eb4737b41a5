#!/bin/bash
# What a job asked for can be warmed and explained elsewhere. The argument is the job.
job=$(realpath "$1")
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/common.sh"

write_sources
bundle=$scratch/made/pair.gpurtc
requests=$scratch/requests
"$TEST_EMBED" pair.cu --name pair -o made
GPURTC_RECORD=$requests "$job" "$bundle"

test_a_warmed_recording_leaves_the_job_nothing_to_compile() {
    cache explain "$requests" --json
    holds '.missing == 3 and .cached == 0'
    cache warm "$requests" --json
    holds '.compiled == 3'
    GPURTC_NO_COMPILE=1 "$job" "$bundle" || fail "the job missed"
}

test_a_recording_is_planned_again_for_other_targets() {
    has_compiler NVRTC || { echo "  skipped: no NVRTC"; return; }
    cache warm "$requests" --arch sm_75,sm_86 --json
    holds '.compiled == 6'
    local key tiles=''
    for key in $(field '.entries[] | select(.target == "sm_86" and .kernels == ["tiled"]).key'); do
        cache show "$key" --json
        holds 'any(.options[]; . == "-DFROM_THE_JOB=1") and .launch_bounds.tiled == "(64, 0)"'
        tiles+="$(field .constants.tile) "
    done
    [[ $tiles == '8 16 ' || $tiles == '16 8 ' ]] || fail "the specialisations are $tiles"
    cache warm "$bundle" --arch sm_86 tile=8 -D FROM_THE_JOB=1 --json
    holds 'any(.entries[]; .kernels == ["plain"] and .outcome == "cached")'
}

test_a_recording_takes_no_other_settings() {
    exits 1 warm "$requests" tile=4
    says 'only its targets'
}

test_a_damaged_recording_names_the_file() {
    cp -r "$requests" damaged
    local files=(damaged/*.request)
    truncate -s -1 "${files[0]}"
    exits 1 explain damaged
    says "${files[0]}.*cut off"
}

test_a_job_runs_where_it_cannot_record() {
    touch file
    GPURTC_CACHE_DIR=$scratch/cache GPURTC_RECORD=file/requests "$job" "$bundle" 2>"$scratch/err"
    [[ $(grep -c 'cannot record' "$scratch/err") == 1 ]] || fail "there is not exactly one warning"
}

run_tests
