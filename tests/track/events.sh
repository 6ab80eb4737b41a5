#!/bin/bash
# The tracker with its default settings, on the public TrackML events in TEST_EVENTS.
# shellcheck source=tests/track/common.sh
source "$(dirname "$0")/common.sh"
if [[ -z ${TEST_EVENTS:-} ]]; then
    echo "skipped: no folder of events was given (meson configure -Devents=FOLDER)"
    exit 77
fi
needs_device

file_of() { printf '%s/event%09d-%s.csv.gz\n' "$TEST_EVENTS" "$1" "$2"; }

score() {
    track score "$(file_of "$1" "${2:-labels}")" tracks.csv --params params.csv --json
    echo "event $1: $(field '{score, unmatched, central_pt_error} | tojson')"
}

test_public_events_reach_their_scores() {
    local event files=() scores=()
    for event in 21000 1 1000 1001 1003 1005 1009; do
        files+=("$(file_of $event hits)")
    done
    track run "${files[@]}" -o tracks.csv --params params.csv
    score 21000
    holds '.score >= 0.95 and .unmatched <= 0.04'
    score 1 truth
    holds '.score >= 0.93 and .central_pt_error != null and .central_pt_error <= 0.02'
    score 1000
    holds '.score >= 0.73'
    for event in 1001 1003 1005 1009; do
        score $event
        scores+=("$(field .score)")
    done
    printf '%s\n' "${scores[@]}" | jq -es 'add / length >= 0.96' >/dev/null ||
        fail "the mean of ${scores[*]} is under 0.96"
}

run_tests
