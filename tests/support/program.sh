# shellcheck shell=bash
# Assertions on a program's exit status and output. Set `program` and the folder `scratch` first.
: "${program:?}" "${scratch:?}"

fail() {
    echo "FAILED: $*" >&2
    tail -n 60 "$scratch/out" "$scratch/err" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# exits STATUS ARGUMENT...: runs the program, leaving what it printed in `out` and `err`.
exits() {
    local expected=$1 status=0
    shift
    "$program" "$@" >"$scratch/out" 2>"$scratch/err" || status=$?
    ((status == expected)) || fail "${program##*/} $* ended with $status, not $expected"
}

field() { jq -r "$1" "$scratch/out"; }
holds() { jq -e "$1" "$scratch/out" >/dev/null || fail "the JSON does not satisfy $1"; }
prints() { grep -qE -- "$1" "$scratch/out" || fail "the output lacks $1"; }
says() { grep -qE -- "$1" "$scratch/err" || fail "the messages lack $1"; }
