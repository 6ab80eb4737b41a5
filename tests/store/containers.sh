#!/bin/bash
# Jobs under other users and in namespaces of their own, as on a farm. It needs root to set them up.
# Usage: containers.sh JOB SET_UID_PROGRAM
privileged=$(realpath "$2")
# shellcheck source=tests/store/jobs.sh
. "$TEST_SOURCE_DIR/tests/store/jobs.sh"
((EUID == 0)) || skip "only root can become other users"
container=(unshare --pid --fork --kill-child --mount-proc --uts)
"${container[@]}" true || skip "namespaces cannot be made here"

# Users that have no passwd entry may not be able to reach the build folder.
chmod 755 "$scratch"
mkdir "$scratch/bin"
cp "$program" "$GPURTC_WORKER" "$scratch/bin"
ldd "$program" | awk '/lib(gpurtc|cuda)\./ { print $3 }' | xargs -d '\n' cp -t "$scratch/bin"
export GPURTC_WORKER=$scratch/bin/gpurtc-worker LD_LIBRARY_PATH=$scratch/bin:${LD_LIBRARY_PATH:-/lib}
program=$scratch/bin/${program##*/}
alice=(setpriv --reuid 54321 --regid 54321 --groups 54320)
bob=(setpriv --reuid 54322 --regid 54322 --groups 54320)

test_containers_with_equal_process_ids_and_host_names_compile_once() {
    for i in {1..8}; do
        start_job "rank$i" "${container[@]}" env GPURTC_JOBS=1 TMPDIR=/missing
    done
    finish_jobs
    compiled "$units" rank*.json
}

test_a_user_with_no_account_or_home_hits_a_tier_that_root_owns() {
    job root
    job user "${alice[@]}" env -u HOME -u XDG_CACHE_HOME -u GPURTC_CACHE_DIR TMPDIR=/missing \
        "GPURTC_CACHE_PATH=$PWD/cache"
    compiled 0 user
    if grep warning user.err; then fail "a run of hits gave a warning"; fi
}

test_a_folder_that_the_user_cannot_write_costs_one_warning() {
    mkdir cache
    job user "${alice[@]}" env TMPDIR=/missing
    compiled "$units" user
    warns_once user 'Permission denied'
}

test_a_group_shares_a_folder_only_after_opting_in() {
    install -d -m 2770 -o 54321 -g 54320 cache
    job alice "${alice[@]}" env GPURTC_CACHE_SHARED=1
    job wary "${bob[@]}"
    compiled $((2 * units)) alice wary
    warns_once wary GPURTC_CACHE_SHARED
    local paths=(cache/entries/*/*.entry)
    : >"${paths[0]}"
    job bob "${bob[@]}" env GPURTC_CACHE_SHARED=1
    compiled 1 bob
    job again "${alice[@]}" env GPURTC_CACHE_SHARED=1
    compiled 0 again
}

test_a_set_uid_program_uses_no_folder_from_its_environment() {
    install -d -o 54322 cache
    install -m 4755 -o 54322 "$privileged" program
    "${alice[@]}" ./program 2>program.err
    warns_once program set-uid
    [ -z "$(ls cache)" ] || fail "it wrote to the folder"
    "${bob[@]}" ./program
    [ -n "$(ls cache)" ] || fail "it writes nothing even for its owner"
}

if findmnt -no OPTIONS -T "$scratch" | grep -q nosuid; then
    echo "skipped: the set-uid test, since the scratch folder is mounted nosuid"
    unset -f test_a_set_uid_program_uses_no_folder_from_its_environment
fi
run_tests
