# shellcheck shell=bash
# Sourced by the tests of gpurtc-cc with nvcc, which need no GPU.
# shellcheck source=tests/forms/common.sh
source "$TEST_SOURCE_DIR/tests/forms/common.sh"

PATH=$(dirname "$TEST_LAUNCHER"):$PATH
unset NVCC_CCBIN NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS "${!CCACHE_@}" "${!CUDA_MODULE_@}"
cudart_folder=$(dirname "$(realpath "$(command -v nvcc)")")/../lib64
export LIBRARY_PATH=$cudart_folder

# ends STATUS COMMAND...: runs it, leaving what it printed in `out` and `err`.
ends() {
    local expected=$1 status=0
    shift
    "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    ((status == expected)) || fail "$* ended with $status, not $expected"
}

is_quiet() { [[ ! -s $scratch/err ]] || fail "there were messages"; }

# through ARGUMENT...: nvcc through the launcher, which succeeds without a word.
through() {
    ends 0 gpurtc-cc nvcc "$@"
    is_quiet
}

# write_module NAME...: each NAME.cu has the kernel NAME, and functions that use it.
write_module() {
    local name
    for name; do
        sed "s/NAME/$name/g" "$TEST_SOURCE_DIR/tests/cc/module.cu" >"$name.cu"
    done
}

# has_modules FILE NAME...: it has the IR of just those, each with its own kernel.
has_modules() {
    local file=$1 found
    shift
    cache inspect --json "$file"
    holds 'all(.bundles[]; .object and .passed_through == null and .forms[0].form == "ir")'
    found=$(field '[.bundles[].kernels[]] | sort | join(" ")')
    [[ $found == "$*" ]] || fail "$file has the kernels $found, not $*"
}

# was_passed_through FILE PATTERN: so was each object in it, for such a reason.
was_passed_through() {
    cache inspect --json "$1"
    holds "all(.bundles[]; .forms == [] and (.passed_through | test(\"$2\")))"
}

# ---- Running on the stand-ins ----

need_standin() {
    nvcc --version | grep -q 'release 13\.' || skip "the stand-in is of CUDA 13's cudart"
}

# runs STATUS COMMAND...: on the stand-ins, with a new trace.
runs() {
    local expected=$1
    shift
    rm -rf trace
    mkdir trace
    touch trace/launches
    STANDIN_TRACE=$PWD/trace LD_LIBRARY_PATH=$TEST_STANDIN ends "$expected" "$@"
}

# launched LINE...: the trace has just those lines, each at least once.
launched() {
    diff <(printf '%s\n' "$@" | sort) <(sort -u trace/launches) >&2 || fail "other code ran"
}

# ran_entry KERNEL KEY: cudart was given that cache entry's code, which a fatbin pads. With nvFatbin
# installed, the entry is a fatbin too.
ran_entry() {
    cache extract "$2" -o entry
    local start
    start=$(LC_ALL=C grep -abo -m 1 $'\x7fELF' entry | sed -n '1s/:.*//p')
    cmp -i "$start:0" -n $(($(stat -c %s entry) - start)) entry "trace/$1" ||
        fail "$1 did not come from $2"
}

# counts NUMBER PATTERN: so many lines of the messages match it.
counts() {
    local found
    found=$(grep -cE -- "$2" "$scratch/err") || true
    ((found == $1)) || fail "$found messages have $2, not $1"
}

# cached NAME...: the cache has just those entries, as NAME@TARGET.
cached() {
    cache list --json
    holds "[.entries[] | .name + \"@\" + .target] | sort | join(\" \") == \"$*\""
}
