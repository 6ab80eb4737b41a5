#!/bin/bash
# Whatever goes wrong with the cache folder, jobs succeed. Usage: faults.sh JOB INJECTOR
injector=$(realpath "$2")
# shellcheck source=tests/store/jobs.sh
. "$TEST_SOURCE_DIR/tests/store/jobs.sh"

# Sets `faulty` to the command prefix for: FAULT PERCENT SEED
inject() {
    : >>faults
    faulty=(env "LD_PRELOAD=$injector" "FAULT_FOLDER=$GPURTC_CACHE_DIR" "FAULT_LOG=$PWD/faults"
        "FAULT=$1" "FAULT_PERCENT=$2" "FAULT_SEED=$3")
}

test_damaged_entries_are_compiled_again_and_replaced() {
    local paths
    job first
    paths=(cache/entries/*/*.entry)
    : >"${paths[0]}"
    truncate -s -1 "${paths[1]}"
    printf '\xa5' | dd of="${paths[2]}" bs=1 seek=81 conv=notrunc status=none
    cp "${paths[4]}" "${paths[3]}"
    job second
    compiled 4 second
    warns_once second damaged
    job third
    compiled 0 third
    cache verify
}

test_64_processes_share_out_the_units_and_compile_each_once() {
    : >gate
    for i in {1..64}; do
        start_job "rank$i" env GPURTC_JOBS=1 "GPURTC_WORKER=$scratch/gated-worker"
    done
    await eval "[ \$(find . -name 'waiting.*' | wc -l) -ge 2 ]"
    rm gate
    finish_jobs
    compiled "$units" rank*.json
    jq -se 'map(select(.compiled > 0)) | length > 1' rank*.json >/dev/null || fail "one did it all"
}

test_a_job_takes_over_from_one_that_is_killed() {
    : >gate
    start_job holder env "GPURTC_WORKER=$scratch/gated-worker"
    local holder=${started[0]}
    started=()
    await compgen -G 'waiting.*'
    start_job heir
    kill -KILL "$holder"
    wait "$holder" 2>/dev/null || true
    finish_jobs
    compiled "$units" heir
}

test_a_job_takes_over_from_one_that_is_stopped() {
    : >gate
    start_job holder env "GPURTC_WORKER=$scratch/gated-worker"
    local holder=${started[0]} status=0
    await compgen -G 'waiting.*'
    kill -STOP "$holder"
    timeout 60 "$program" "$bundle" >heir.json 2>heir.err || status=$?
    rm gate
    kill -CONT "$holder"
    finish_jobs
    ((status == 0)) || fail "the second job ended with $status"
    compiled "$units" heir
    cache verify
}

test_an_unusable_folder_costs_one_warning() {
    job homeless env -u HOME -u XDG_CACHE_HOME -u GPURTC_CACHE_DIR
    warns_once homeless HOME
    : >plain
    job plain env "GPURTC_CACHE_DIR=$PWD/plain"
    warns_once plain 'Not a directory'
    mkdir -m 777 open
    job open env "GPURTC_CACHE_DIR=$PWD/open"
    warns_once open 'every user'
    rmdir open
    mkdir cache
    inject ENOSPC 100 1
    job full "${faulty[@]}"
    warns_once full 'No space left'
    inject EROFS 100 1
    job read-only "${faulty[@]}"
    warns_once read-only 'Read-only'
    compiled $((5 * units)) homeless plain open full read-only
}

test_a_folder_deleted_during_the_run_costs_one_warning() {
    : >gate
    start_job run env GPURTC_JOBS=1 "GPURTC_WORKER=$scratch/gated-worker"
    await compgen -G 'waiting.*'
    mv cache deleted
    rm gate
    finish_jobs
    warns_once run deleted
    job next
    compiled 0 next
}

# A fault can leave a lease behind that costs the others a time-out, so the kinds run side by side.
test_file_system_faults_fail_no_job() {
    local fault seed kinds=(ESTALE ENOLCK EBUSY ENOENT EIO short close clock)
    for fault in "${kinds[@]}"; do
        mkdir "$fault"
        cd "$fault"
        GPURTC_CACHE_DIR=$PWD/cache
        for seed in 1 2 3; do
            inject "$fault" "$([[ $fault == clock ]] && echo 100 || echo 15)" "$seed"
            start_job "../$fault$seed" "${faulty[@]}" GPURTC_JOBS=1
        done
        cd ..
    done
    finish_jobs
    for fault in "${kinds[@]}"; do
        [ -s "$fault/faults" ] || fail "no $fault was injected"
        cache verify --cache-dir "$fault/cache"
    done
    compiled "$units" clock?.json
    compiled "$units" short?.json
}

run_tests
