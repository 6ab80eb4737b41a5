#!/bin/sh
# Each folder includes only what the table in docs/architecture.md lets it.
# Usage: layers.sh SOURCE_FOLDER
set -eu

# A folder, then the project's folders that it may include besides itself and the public headers.
compilers='base process vendor target bundle source request binary transform compiler'
everything="$compilers store pool resolve runtime learn program tune"
rules="
src/base
src/process   base
src/vendor    base
src/target    base
src/bundle    base target
src/source    base target bundle
src/request   base target bundle
src/binary    base target request
src/transform base target bundle request
src/store     base process
src/compiler  $compilers
src/pool      $compilers
src/resolve   $compilers store pool
src/runtime   base vendor target binary
src/learn     $compilers store pool resolve
src/trial     $compilers store pool resolve runtime learn
src/program   $compilers store pool resolve runtime learn
src/tune      $everything
src/intercept $compilers store pool resolve runtime learn
src/manage    $everything
src/api       $everything intercept manage
src/tracking
tools/common
tools/cache   common
tools/track   common
tools/python  common track
tools/bench   common $everything
tools/embed   $compilers store pool resolve
tools/cc      $compilers
tools/worker  $compilers store trial
kernels
include
"

# Prints each #include under the current folder that breaks a rule.
violations() {
    modules=$(for folder in src/*/ tools/*/; do basename "$folder"; done | tr '\n' ' ')
    grep -rnE '^[[:space:]]*#[[:space:]]*include' --include='*.[ch]' --include='*.cu' \
        src tools kernels include | RULES=$rules awk -F: -v modules=" $modules" '
        BEGIN {
            count = split(ENVIRON["RULES"], lines, "\n")
            for (i = 1; i <= count; i++)
                if (split(lines[i], words, " "))
                    allowed[words[1]] = lines[i] " "
        }
        {
            split($1, path, "/")
            folder = path[1] == "src" || path[1] == "tools" ? path[1] "/" path[2] : path[1]
            own = path[2]
            header = $3
            sub(/^[^<"]*[<"]/, "", header)
            module = split(header, parts, "/") > 1 ? parts[1] : own
            if (!(folder in allowed))
                print $1 ": " folder " has no rule"
            else if (module == ".." && folder != "kernels")
                print $0 ": reaches out of its folder"
            else if (module != own && index(modules, " " module " ") &&
                     !index(allowed[folder], " " module " "))
                print $0 ": " folder " may not include " module
        }'
}

sample=$(mktemp -d)
trap 'rm -rf "$sample"' EXIT
mkdir -p "$sample/src/base" "$sample/src/store" "$sample/tools/common" "$sample/kernels" \
    "$sample/include"
echo '#include "store/store.h"' >"$sample/src/base/upward.c"
(cd "$sample" && violations) | grep -q 'src/base may not include store'

cd "$1"
if violations | grep .; then
    exit 1
fi
