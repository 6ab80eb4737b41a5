#!/bin/bash
# shellcheck source=tests/track/common.sh
source "$(dirname "$0")/common.sh"

# between LOW HIGH FILE PROGRAM: awk runs over the rows of FILE and prints one number.
between() {
    local value
    value=$(tail -n +2 "$3" | awk -F, "$4")
    awk -v v="$value" "BEGIN { exit !(v != \"\" && v >= $1 && v <= $2) }" ||
        fail "$value is not from $1 to $2: $4"
}

test_an_event_depends_on_its_seed_and_number_alone() {
    track simulate -p 50 --seed 7 --events 2 -o both
    track simulate -p 50 --seed 7 --first 2 -o deep/second --gzip
    track simulate -p 50 --seed 8 -o other
    same both/event000000002-truth.csv <(gunzip -c deep/second/event000000002-truth.csv.gz)
    ! cmp -s "both/$hits" "other/$hits" || fail "two seeds gave one event"
    ! cmp -s "both/$hits" both/event000000002-hits.csv || fail "two events are the same"
}

# shellcheck disable=SC2016
test_a_default_event_is_as_dense_as_trackmls_with_its_kind_of_weights() {
    track simulate --json
    holds '.hits > 105000 and .hits < 140000'
    between 0.16 0.18 "$truth" '$2 == 0 { n++ } END { print n / NR }'
    between 0.999 1.001 "$truth" '{ sum += $9 } END { print sum }'
    between 0 0 "$truth" '{ n[$2]++; w[$2] += $9 }
        END { for (p in n) wrong += (w[p] > 0) != (p != 0 && n[p] >= 4); print wrong }'
    between 0.45 0.55 "$particles" 'NR <= 8000 { n += $5^2 + $6^2 > 0.43^2 } END { print n / 8000 }'
    between 0 0 <(cat "$truth" && tail -n +2 "$particles" | sed 's/^/P,/') \
        '$1 != "P" { n[$2]++ } $1 == "P" { wrong += n[$2] != $10 } END { print wrong }'
}

# A circle that leaves the origin at an angle to the chord of length r has sin(angle) = r / 2R.
# shellcheck disable=SC2016
test_without_material_particles_follow_the_helix_of_their_charge_and_field() {
    "$TEST_TRACK" detector alice-its | jq '.layers[].material = 0 | .beam_spot.sigma_xy = 1e-6' >empty.json
    track simulate -d empty.json -p 300 --field-scale -2
    between 0 1e-5 <(sed 's/^/P,/' "$particles" && tail -n +2 "$truth") '
        $1 == "P" { px[$2] = $6; py[$2] = $7; q[$2] = $9; next }
        $2 != 0 {
            pt = sqrt(px[$2]^2 + py[$2]^2); r = sqrt($3^2 + $4^2); n++
            miss = (px[$2] * $4 - py[$2] * $3) / (pt * r) - q[$2] * 0.299792458e-3 * r / (2 * pt)
            if (miss^2 > worst) worst = miss^2
        }
        END { print (n > 500 ? sqrt(worst) : 1) }'
}

# shellcheck disable=SC2016
test_hits_scatter_about_the_truth_by_the_errors_that_they_carry() {
    track simulate -d alice-its -p 1000 --hit-errors
    between 0.93 1.07 <(paste -d, "$hits" "$truth") '{ sum += (($4 - $14) / $9)^2 } END { print sum / NR }'
}

run_tests
