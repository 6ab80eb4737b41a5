#!/bin/bash
# warm, explain and extract, with NVRTC and no GPU.
# shellcheck source=tests/cache/common.sh
source "$(dirname "$0")/common.sh"
has_compiler NVRTC || skip "no NVRTC"

embed() {
    "$TEST_EMBED" "$@" -o made >"$scratch/out" 2>"$scratch/err" || fail "gpurtc-embed $*"
}

test_a_second_warm_compiles_nothing() {
    cache warm scale.cu -I include --arch '8.0;hopper' --json
    holds '.compiled == 2 and .cached == 0 and .failed == 0'
    holds '[.entries[] | [.target, .kernels]] == [["sm_80", ["scale"]], ["sm_90", ["scale"]]]'
    local first
    first=$(field '.entries[] | .key, .path')
    [[ -f $(field '.entries[0].path') ]] || fail "the path is no file"
    cache warm scale.cu -I include --arch sm_90 --arch 80 --json
    holds '.compiled == 0 and .cached == 2'
    [[ $(field '.entries[] | .key, .path') == "$first" ]] || fail "the keys changed"
}

test_the_option_outranks_GPURTC_ARCH() {
    export GPURTC_ARCH=sm_86
    cache warm scale.cu -I include --json
    holds '[.entries[].target] == ["sm_86"]'
    cache warm scale.cu -I include --arch sm_80 --json
    holds '[.entries[].target] == ["sm_80"]'
}

test_a_bundle_has_an_entry_for_each_unit_and_a_constant_renews_only_its_own() {
    embed pair.cu --name pair
    cache warm made/pair.gpurtc --arch sm_80 tile=8 --json
    holds '.compiled == 2 and [.entries[].kernels] == [["plain"], ["tiled"]]'
    cache warm made/pair.gpurtc --arch sm_80 --constant tile=16 --json
    holds '[.entries[].outcome] == ["cached", "compiled"]'
    exits 1 warm made/pair.gpurtc --arch sm_80
    says tile
    exits 1 warm made/pair.gpurtc --arch sm_80 tile=8 tyle=1
    says tyle
}

test_each_bundle_of_a_library_takes_its_own_constants() {
    embed pair.cu --name pair
    embed scale.cu -I include --name scale
    "$TEST_CC" -shared -fPIC -I "$TEST_SOURCE_DIR/include" made/*.gpurtc.c -o libboth.so
    cache warm libboth.so --arch sm_80 tile=8 --json
    holds '[.entries[].name] == ["pair", "pair", "scale"]'
    cache warm libboth.so --arch sm_80 --name scale --json
    holds '.cached == 1 and .compiled == 0'
    exits 1 warm libboth.so --arch sm_80 --name other
    says 'pair.*scale|scale.*pair'
}

test_a_template_is_built_by_its_name_expression() {
    echo 'template <typename T, int N> __global__ void fill(T *x) { *x = N; }' >fill.cu
    cache warm fill.cu --arch sm_80 --kernel 'fill<float, 2>' --json
    holds 'any(.entries[].kernels[]; . == "fill<float,2>")'
    exits 1 warm scale.cu -I include --arch sm_80 --kernel scales
    says 'no kernel scales'
    cache warm fill.cu --arch sm_80
    says 'only templates'
}

test_a_unit_that_fails_does_not_stop_the_others() {
    printf '%s\n' '#if __CUDA_ARCH__ < 900' '#error needs Hopper' '#endif' \
        '__global__ void k() {}' >new.cu
    exits 1 warm new.cu --arch sm_80,sm_90 --json
    holds '.compiled == 1 and .failed == 1 and .failures[0].target == "sm_80"'
    says 'new\.cu.2.*needs Hopper'
}

test_inputs_that_hold_no_kernels_are_named() {
    exits 1 warm absent.cu --arch sm_80
    says 'absent.cu.*No such file'
    exits 1 warm "$BASH" --arch sm_80
    says 'no sound bundle'
    exits 1 warm include --arch sm_80
    says 'no recording'
    embed scale.cu -I include --name scale
    head -c 100 made/scale.gpurtc >cut.gpurtc
    exits 1 warm cut.gpurtc --arch sm_80
    says 'cut.gpurtc.*cut off'
}

test_warming_fails_where_nothing_can_be_kept() {
    touch file
    exits 1 warm scale.cu -I include --arch sm_80 --cache-dir file/cache
    says 'could not be kept'
    GPURTC_CACHE_DISABLE=1 exits 1 warm scale.cu -I include --arch sm_80
    says 'could not be kept'
    GPURTC_CACHE_MAX_SIZE=8K exits 1 warm scale.cu -I include --arch 75,80,86,89,90
    says 'GPURTC_CACHE_MAX_SIZE'
}

test_progress_is_drawn_only_on_a_terminal() {
    script -qec "'$TEST_CACHE' warm scale.cu -I include --arch sm_80,sm_90" /dev/null \
        >"$scratch/out" </dev/null
    prints '\[#+ +\] 1/2'
    cache warm scale.cu -I include --arch sm_86,sm_89
    [[ ! -s $scratch/err ]] || fail "there was progress in a file"
}

# differs KIND NAME ARGUMENT...: explain finds that difference and no other.
differs() {
    cache explain "${@:3}" --json
    holds "[.requests[].differences[]? | [.kind, .name]] == [[\"$1\", \"$2\"]]"
}

test_explain_names_the_one_thing_that_differs() {
    local same=(scale.cu -I include -D FACTOR=3 --arch sm_80)
    cache explain "${same[@]}"
    prints 'miss, and no entry'
    cache warm "${same[@]}"
    cache explain "${same[@]}" --json
    holds '.cached == 1 and .missing == 0'
    differs option -DFACTOR scale.cu -I include -D FACTOR=4 --arch sm_80
    holds '.requests[0].differences[0] | .wanted == "4" and .found == "3"'
    differs target '' scale.cu -I include -D FACTOR=3 --arch sm_90
    differs 'math mode' '' "${same[@]}" --math strict
    echo '#define OFFSET 2' >include/offset.h
    cache explain "${same[@]}"
    prints '^  file .*offset.h has changed'
    cache list --json
    holds '.entries | length == 1'
}

test_explain_compares_a_unit_with_its_own_entry() {
    embed pair.cu --name pair
    cache warm made/pair.gpurtc --arch sm_80,sm_90 tile=8
    differs constant tile made/pair.gpurtc --arch sm_80 tile=9
    GPURTC_NO_COMPILE=1 exits 1 warm made/pair.gpurtc --arch sm_80 tile=9
    says 'constant tile is 9, was 8'
}

test_explain_names_another_compiler() {
    [[ -n $TEST_NVRTC12 ]] || { echo "  skipped: no second NVRTC"; return; }
    GPURTC_NVRTC_LIBRARY=$TEST_NVRTC12/lib/libnvrtc.so.12 cache warm scale.cu -I include --arch sm_80
    differs compiler '' scale.cu -I include --arch sm_80
    cache warm scale.cu -I include --arch sm_80
    cache list
    local key keys
    keys=$(grep -oE '^[0-9a-f]+' "$scratch/out")
    for key in $keys; do
        cache show "$key"
    done
    exits 1 show "${key:0:12}"
}

test_extract_writes_the_code_or_nothing() {
    cache warm scale.cu -I include --arch compute_80 --json
    local key
    key=$(field '.entries[0].key')
    cache extract "${key:0:7}" -o code
    grep -aq '\.entry scale' code || fail "the PTX is not there uncompressed"
    exits 1 extract "$key" -o absent/code
    echo before >kept
    exits 1 extract 0000000000 -o kept
    [[ $(<kept) == before ]] || fail "a failed extract changed the file"
}

test_several_targets_are_extracted_as_one_fatbin() {
    [[ -n $TEST_NVFATBIN ]] || { echo "  skipped: no nvFatbin"; return; }
    export LD_LIBRARY_PATH=$TEST_NVFATBIN/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    cache warm scale.cu -I include --arch '8.0;9.0+PTX' --json
    local keys
    mapfile -t keys < <(field '.entries[].key')
    cache extract "${keys[@]}" -o all.fatbin
    "$TEST_NVFATBIN/bin/cuobjdump" --list-elf --list-ptx all.fatbin >"$scratch/out"
    prints 'sm_80\.cubin'
    prints 'sm_90\.cubin'
    prints 'sm_90\.ptx'
    exits 1 extract "${keys[0]}" "${keys[0]}" -o twice.fatbin
    says 'both for'
}

run_tests
