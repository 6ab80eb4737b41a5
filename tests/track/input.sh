#!/bin/bash
# Files of hits as people have them, good and bad.
# shellcheck source=tests/track/common.sh
source "$(dirname "$0")/common.sh"
needs_device

test_every_form_of_a_file_gives_the_same_tracks() {
    local name change forms=()
    track simulate -p 30
    while IFS='#' read -r name change; do
        bash -c "$change" <"$hits" >"$name"
        forms+=("$name")
    done <<'FORMS'
plain#cat
gzip#gzip
reordered#awk -F, -v OFS=, '{ print $6, $4, $1, $7, $3, $5, $2 }'
capitals#sed '1s/.*/\U&/; 1s/_/ /g'
units#sed '1s/x,y,z/x [mm],y (mm),z_mm/'
pandas#awk '{ print (NR > 1 ? NR - 2 : "") "," $0 }'
extra#sed '1s/$/,note/; 2,$s/$/,"a, ""b""\nc"/'
semicolons#tr , ';'
decimal-commas#tr ,. ';,'
tabs#tr , '\t'
aligned#sed 's/^/  /; s/,/   /g; 1s/^/\x23/'
spaces#sed 's/,/ , /g'
quotes#sed 's/[^,]*/"&"/g'
crlf#sed 's/$/\r/'
cr#tr '\n' '\r'
byte-order-mark#printf '\xef\xbb\xbf'; cat
blank-lines#sed 's/$/\n\n,,,,,,/'
comments#sed '5s/^/\x23 RUN 7, part 2\n/'
title#echo '"Run 7; hits, in mm'; echo; cat
shuffled#read -r header; echo "$header"; sort -t, -k3
real-ids#sed '2,$s/,/.0,/'
no-last-newline#head -c -1
aligned-units#sed '1s/x,y,z/x [mm],y (mm),z [mm]/; s/,/  /g'
other-units#sed '1s/x,y,z/x [µm],y_cm,z (m)/; 2,$s/,\([^,]*\),\([^,]*\),\([^,]*\)/,\1e3,\2e-1,\3e-3/'
other-names#sed '1s/.*/id,global_x,global_y,global_z,volume,layer,module/'
longer-than-a-block#awk '{ printf "%s,%2000s\r\n", $0, NR == 1 ? "note" : "." }'
FORMS
    track run "${forms[@]}" - -o tracks.csv <gzip
    local count=$((${#forms[@]} + 1)) i
    grep '^0,' tracks.csv | cut -d, -f2- >expected
    grep -qv ',0$' expected || fail "no track was found"
    for ((i = 1; i < count; i++)); do
        grep "^$i," tracks.csv | cut -d, -f2- | cmp -s - expected || fail "${forms[i]:-stdin} differs"
    done
}

test_ids_may_start_at_zero_have_gaps_and_be_large() {
    track simulate -p 30
    awk -F, -v OFS=, 'NR > 1 { $1 = NR == 2 ? 0 : $1 "000000000000001" } 1' "$hits" >gaps.csv
    track run "$hits" -o plain.csv
    track run gaps.csv -o tracks.csv
    same <(cut -d, -f2 tracks.csv) <(cut -d, -f1 gaps.csv)
    same <(cut -d, -f3 tracks.csv) <(cut -d, -f3 plain.csv)
}

test_an_event_with_no_hits_has_no_tracks() {
    track simulate -p 0
    track run "$hits" -o tracks.csv --params params.csv --plot plot.svg --json
    holds '.hits == 0 and .tracks == 0'
    same tracks.csv <(echo event_id,hit_id,track_id)
}

test_bad_input_names_file_line_and_cause_and_changes_no_output() {
    local change cause
    printf 'hit_id,x,y,z,volume_id,layer_id\n1,32,0,5,8,2\n\n2,72,0,9,8,4\n' >good.csv
    mkdir results
    echo earlier >results/tracks.csv
    while IFS='#' read -r change cause; do
        bash -c "$change" <good.csv >bad.csv
        # With a back end that cannot be named, only a fault found before any device is told.
        GPURTC_BACKEND=none exits 1 run bad.csv -o results/tracks.csv --params results/params.csv
        says "bad.csv:$cause"
        [[ $(cat results/*) == earlier ]] || fail "$change left output behind"
    done <<'CASES'
true#1: the file is empty
tail -n +2#1: the file has no header
cut -d, -f1-3,5-#1: the header lacks the column z;
sed '1s/$/,X/'#1: two columns are named x
sed 's/72/7two/'#4: '7two' in the column x is not a number
sed 's/72/nan/; s/$/\r/'#4: 'nan' in the column x is not finite
sed 's/,9,/,1e39,/'#4: '1e39' in the column z is not finite
sed 's/72//'#4: the column x is empty
sed 's/^2/2.5/'#4: '2.5' in the column hit_id is not a whole number
sed 's/^2/\x23REF!/'#4: '.REF!' in the column hit_id is not a number
sed 's/^2/1/'#4: hit_id 1 is a duplicate of the one on line 2
sed 's/8,4$/8,5/'#4: the detector trackml has no layer with volume_id 8 and layer_id 5
sed 's/72/720/'#4: the hit at \(720, 0, 9\) is far from its layer
sed 's/,4$//'#4: the row has only 5
sed 's/72/72,1/'#4: the row has more cells
sed 's/72/"72/'#4: a quotation mark is never closed
tr , ';' | sed 's/;5;/;5.5;/; s/;9;/;1,250;/'#4: '1,250' in the column z is ambiguous
sed '1s/$/,event_id/; 2s/$/,1/; 4s/$/,/'#4: event_id is empty or -1 in some rows
sed '1h; $G'#5: the header is repeated; files of several events need
sed '1s/x/x [ft]/'#1: the unit of the column 'x .ft.' is not known; use um, mm, cm or m
sed '1s/x,y/r,phi/; s/72,0/72,90/'#4: phi is more than a full turn; for degrees
sed '1s/$/,error_angle/; 2s/$/,/; 4s/$/,40/'#4: error_angle is more than a full turn
cut -d, -f1-4,6#2: the detector trackml has a layer_id 2 in several volumes
sed '1s/$/,error_rphi/; 2s/$/,/; 4s/$/,-1/'#4: the hit's error is negative
gzip | head -c -9#[0-9]: the gzip data is cut short
iconv -t UTF-16#1: the file is UTF-16
head -n 1; head -c 70000 /dev/zero | tr '\0' 1#2: the line is longer than the limit
CASES
    exits 1 run good.csv bad.csv good.csv -o results/tracks.csv
    says 'bad.csv:2: '
    exits 1 run good.csv absent.csv -o results/tracks.csv
    says 'cannot read absent.csv: No such file'
    exits 1 run good.csv -o absent/tracks.csv
    says 'cannot write absent/tracks.csv'
    exits 1 run good.csv -o results/tracks.csv --params /dev/full
    says 'cannot write /dev/full: No space'
    [[ $(cat results/*) == earlier ]] || fail "a failed write left output behind"
}

test_an_interrupted_run_leaves_nothing_behind() {
    local signal status
    mkfifo endless
    mkdir results
    for signal in TERM HUP; do
        env --default-signal "$TEST_TRACK" run endless -o results/tracks.csv \
            --params results/params.csv.gz &
        exec 3>endless
        [[ $(compgen -G 'results/*' | wc -l) == 2 ]] || fail "the outputs are not open"
        kill -$signal $!
        status=0
        wait $! || status=$?
        exec 3>&-
        ((status == 128 + $(kill -l $signal))) || fail "SIG$signal ended the run with $status"
        [[ -z $(ls -A results) ]] || fail "SIG$signal left $(ls -A results)"
    done
}

test_the_standard_output_by_its_file_name_is_appended_to_and_gets_only_tracks() {
    echo earlier >log
    echo hit_id,x,y,z,volume_id,layer_id |
        "$TEST_TRACK" run - -o /dev/stdout >>log 2>"$scratch/err"
    same log <(printf 'earlier\nevent_id,hit_id,track_id\n')
}

run_tests
