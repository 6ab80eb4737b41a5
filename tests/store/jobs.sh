# shellcheck shell=bash
# Sourced by the tests that run many jobs, each of which loads and launches several units.
program=$(realpath "$1")
# shellcheck source=tests/cache/common.sh
. "$TEST_SOURCE_DIR/tests/cache/common.sh"
umask 022
# With this set, a worker that is held at the gate keeps no processor from other tests.
export GPURTC_JOBS=2
has_compiler NVRTC || skip "no NVRTC"

units=6
for ((unit = 0; unit < units; unit++)); do
    echo "extern \"C\" __global__ void unit$unit(int x) { if (x == $unit) __trap(); }"
done >units.cu
"$TEST_EMBED" units.cu --name units -o "$scratch"
bundle=$scratch/units.gpurtc

# A worker that waits for as long as the file `gate` exists, so that a compile can be caught.
cat >gated-worker <<WORKER
#!/bin/sh
while [ "\$1" = --compile ] && [ -e gate ] && kill -0 \$PPID; do : >"waiting.\$\$"; sleep 0.02; done
exec "$GPURTC_WORKER" "\$@"
WORKER
chmod +x gated-worker

# start_job NAME [COMMAND_PREFIX...]: in the background, into NAME.json and NAME.err.
started=()
start_job() {
    local name=$1
    shift
    "$@" "$program" "$bundle" >"$name.json" 2>"$name.err" &
    started+=($!)
}

finish_jobs() {
    local job failures=0
    for job in "${started[@]}"; do
        wait "$job" || failures=$((failures + 1))
    done
    started=()
    ((failures == 0)) || fail "$failures jobs failed: $(cat ./*.err)"
}

# job NAME [COMMAND_PREFIX...]
job() {
    start_job "$@"
    finish_jobs
}

# compiled COUNT NAME...: these jobs launched every unit, and compiled COUNT between them.
compiled() {
    local expected=$1 files=("${@:2}") actual
    files=("${files[@]%.json}")
    jq -se "all(.launched == $units)" "${files[@]/%/.json}" >/dev/null ||
        fail "a job lacks units"
    actual=$(jq -s 'map(.compiled) | add' "${files[@]/%/.json}")
    ((actual == expected)) || fail "${*:2} compiled $actual, not $expected: $(cat "${files[@]/%/.err}")"
}

warns_once() {
    [[ $(grep -c 'warning:' "$1.err") == 1 ]] && grep -qE -- "$2" "$1.err" && return
    fail "$1 did not give just one warning, about $2: $(cat "$1.err")"
}

# await COMMAND...: until it succeeds.
await() {
    local deadline=$((SECONDS + 60))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || fail "waited in vain for $*"
        sleep 0.02
    done
}
