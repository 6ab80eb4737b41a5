#!/bin/sh
# The code that the README and the docs show builds.
#
# A `cuda` block is embedded. If its first line names a file NAME.cu, the later blocks of its page
# get NAME.gpurtc.h. A `c` or `cpp` block with an #include is a whole file; one without is the body
# of a function that sees docs_context.h.
#
# Usage: docs.sh SOURCE_FOLDER
set -eu
root=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"$TEST_EMBED" "$root/docs/examples/saxpy/saxpy.cu" --name saxpy -o "$scratch"

# Writes each block of a page to LINE.LANGUAGE in the current folder.
extract() {
    awk '/^ *```(c|cpp|cuda)$/ { sub(/^ *```/, ""); block = sprintf("%05d.%s", NR + 1, $0); next }
         /^ *```/ { block = "" }
         block { print >block }' "$1"
}

embed() {
    name=$(head -n 1 "$1" | sed -nE 's|^/[/*] *([a-z_0-9]+)\.cu.*|\1|p')
    cp "$1" "${name:=unnamed}.cu"
    "$TEST_EMBED" "$name.cu" --name "$name" -o .
}

# compile PAGE BLOCK COMPILER...
compile() {
    place="#line $(echo "${2%.*}" | sed 's/^0*//') \"$1\""
    block=$2
    shift 2
    if grep -q '^ *#include' "$block"; then
        echo "$place" | cat - "$block"
    else
        for header in *.gpurtc.h; do
            [ ! -e "$header" ] || echo "#include \"$header\""
        done
        printf '#include "docs_context.h"\ngpurtc_status shown(void) {\n%s\n' "$place"
        cat "$block"
        echo 'return GPURTC_OK; }'
    fi | "$@" -Wall -Wextra -Werror -Wno-unused -I. -I"$scratch" -I"$root/include" \
        -I"$root/tests/project" -fsyntax-only -
}

built=0 status=0
for page in "$root"/*.md "$root"/docs/*.md; do
    [ -e "$page" ] || continue
    cd "$(mktemp -d -p "$scratch")"
    extract "$page"
    for block in *; do
        case $block in
        *.cuda) embed "$block" ;;
        *.c) compile "$page" "$block" cc -x c -std=gnu11 ;;
        *.cpp) compile "$page" "$block" c++ -x c++ -std=c++17 ;;
        *) continue ;;
        esac || { echo "$page: the block $block does not build" && status=1; }
        built=$((built + 1))
    done
done
echo "$built blocks"
[ "$built" -gt 0 ] && exit "$status"
