#!/bin/bash
# The tracker beside ACTS, on a small event that Pythia and ACTS make for it.
# shellcheck source=tests/track/common.sh
source "$(dirname "$0")/common.sh"
[[ -n $TEST_ACTS ]] || { echo "skipped: -Dacts names no Python environment with ACTS" && exit 77; }
needs_device

# shown FOLDER ARGUMENT...: runs the manual's command for that folder, with these arguments added.
shown() {
    local words
    read -ra words < <(grep "^tools/bench/acts/versus.py $1 " "$TEST_SOURCE_DIR/docs/acts.md")
    "$TEST_ACTS/bin/python" -B "$TEST_SOURCE_DIR/${words[0]}" "${words[@]:1}" \
        --program "$TEST_TRACK" --events 1 "${@:2}"
    cp "$1/figures.json" "$scratch/out"
}

test_a_uniform_field_gives_figures_and_plots() {
    # TrackML's detector has the same layers, and needs no compile of its own.
    shown uniform --pileup 0 --muons 50 --detector trackml
    holds '.ours.efficiency > 0.9 and .acts.efficiency > 0.7'
    grep -q '</svg>' uniform/figures.svg || fail "there are no plots"
}

test_primaries_are_found_and_fitted_as_well_as_acts_does() {
    shown solenoid --beam-spot 0.5,-0.3,10 --seed 5 --pileup 40 --muons 0 --no-plot
    holds '.ours | .primaries > 400 and .efficiency >= 0.99 and .unsound == 0 and .poor < 0.003'
    holds '.ours.pulls | all(. > 0.8 and . < 1.2)'
    holds '[.ours | .bias_by_eta[], .soft_bias | values | (.value | fabs) < 0.005 + 3 * .error] |
        length >= 3 and all'
    holds '.acts.efficiency > 0.7 and .ours.pulls.q_over_p < 1.2 * .acts.pulls.q_over_p'
}

run_tests
