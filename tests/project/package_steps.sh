# shellcheck shell=sh
# What the package tests share. They test the last commit of the source folder, their one argument.
source_folder=$1
if [ ! -e "$source_folder/.git" ]; then
    echo "$source_folder is not a git checkout"
    exit 77
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# Nothing of the build under test may help the installed files along.
unset GPURTC_WORKER LD_LIBRARY_PATH MALLOC_PERTURB_
export GPURTC_CACHE_DIR="$scratch/cache" POCL_CACHE_DIR="$scratch/pocl"
export CFLAGS='-Wall -Wextra -Werror' CXXFLAGS='-Wall -Wextra -Werror'

step() {
    echo "== $*"
}

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$scratch/output" 2>&1 || { tail -n 60 "$scratch/output" && return 1; }
}

# meson_build BUILD_FOLDER ARGUMENT...: unoptimised, which is several times as quick.
meson_build() {
    quietly meson setup --buildtype plain "$@"
    quietly meson compile -C "$1"
}

cmake_build() {
    quietly cmake -S "$1" -B "$2" -DCMAKE_PREFIX_PATH="$3"
    quietly cmake --build "$2"
}

# With a cache of its own, so that it must find its worker. Without one it would warn.
run_saxpy() {
    GPURTC_CACHE_DIR=$(mktemp -d -p "$scratch") "$1" >"$scratch/output" 2>&1 || true
    cat "$scratch/output"
    grep -q '^y = 12 24 36 48' "$scratch/output"
    if grep -q gpurtc-worker "$scratch/output"; then
        return 1
    fi
}
