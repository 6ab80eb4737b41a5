#!/bin/bash
# The tracker with its default settings, on simulated events at full density.
# shellcheck source=tests/track/common.sh
source "$(dirname "$0")/common.sh"
needs_device

finds_and_fits() {
    track simulate -d "$1" --seed 2024
    track score -d "$1" "$truth" --hits "$hits" --json
    jq -c '{score, efficiency, pulls: [.pulls[] | [.mean, .width]]}' "$scratch/out"
    holds '.efficiency >= 0.97 and .all.selected > 500'
    holds '[.pulls[] | (.mean | fabs) <= 0.1 and .width >= 0.8 and .width <= 1.2 and .outliers < 0.05] | all'
}

test_trackml_finds_the_primaries_with_true_errors_and_scores_over_all_hits() {
    finds_and_fits trackml
    holds '.score >= 0.90'
}

test_alice_its_finds_the_primaries_with_true_errors() {
    finds_and_fits alice-its
}

run_tests
