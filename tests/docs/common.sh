# shellcheck shell=bash
# Sourced before a page's blocks: what examples.py's scripts and the setup files call.
set -eEo pipefail
place=setup
trap 'echo "$place failed"' ERR
export GPURTC_CACHE_DIR=$PWD/.cache CUDA_CACHE_DISABLE=1
tests=$TEST_SOURCE_DIR/tests/docs

# A setup file may replace this, to check what the page left.
finish() { :; }

needs() {
    local program
    for program; do
        command -v "$program" >/dev/null && continue
        echo "there is no $program"
        exit 77
    done
}

# Compiling the tracker for a CPU is slow, so this shares the result with tests/track.
shares_the_tracker() {
    local caches=${TEST_TRACK_CACHES:-$TEST_BUILD_DIR/tests/track/caches}
    export GPURTC_CACHE_DIR=$caches/gpurtc POCL_CACHE_DIR=$caches/pocl
}

installs() {
    echo "an example may not install anything: list it in exceptions.txt"
    return 1
}
pip() { installs; }
sudo() { installs; }
apt-get() { installs; }

# prints COMMAND PATTERN: it may fail only where the page shows a program's error.
prints() {
    local output status=0
    eval "$1" >.output 2>&1 || status=$?
    output=$(tr -s '[:space:]' ' ' <.output | sed 's/^ //; s/ $//')
    [[ $output =~ $2 && ($status == 0 || $2 == ^gpurtc-*': '* && $2 != *': note: '*) ]] && return
    printf '$ %s\n%s\nended with %d; expected %s\n' "$1" "$(<.output)" "$status" "$2"
    return 1
}

# script PATH: makes a program of the bash commands on the standard input.
script() {
    mkdir -p "$(dirname "$1")"
    { echo '#!/bin/bash' && cat; } >"$1"
    chmod +x "$1"
}

# shortens PATH ARGUMENT...: that program of the checkout or of build/ appears in the current folder.
# It gets these arguments too, which make its work small, and its output is kept in `printed`.
shortens() {
    local real=$TEST_SOURCE_DIR/$1
    [[ $1 != build/* ]] || real=$TEST_BUILD_DIR/${1#build/}
    script "$1" <<<"set -o pipefail; ${real@Q} \"\$@\" $(printf '%q ' "${@:2}") | tee -a printed"
}

# has_options FILE OPTION...: a script or its help mentions each.
has_options() {
    local text option
    text=$(<"$1")
    [[ $text ]]
    for option in "${@:2}"; do
        [[ $text == *"$option"* ]] || { echo "there is no option $option" && return 1; }
    done
}

# The kernel that most examples launch, as saxpy.gpurtc.c and its like, in the current folder.
has_saxpy() {
    [[ -d $TEST_SHARED/.saxpy ]] ||
        gpurtc-embed "$TEST_SOURCE_DIR/docs/examples/saxpy/saxpy.cu" --name saxpy -o "$TEST_SHARED/.saxpy"
    cp -n "$TEST_SHARED"/.saxpy/* . || true
}

# ./simulation launches that kernel, and fails if it cannot.
has_simulation() {
    [[ -x $TEST_SHARED/.simulation ]] || (
        cd "$(mktemp -d -p "$TEST_SHARED")"
        printf '#include "context.h"\n%s\n%s\n' \
            'static gpurtc_status launch(void) { gpurtc_launch shape = gpurtc_launch_over(n);' \
            'return saxpy_saxpy(program, &shape, 2, x, y, n, &error); }
            int main(void) { show("simulation", launch, false); }' >simulation.c
        compile simulation.c saxpy.gpurtc.c -o "$TEST_SHARED/.simulation"
    )
    cp "$TEST_SHARED/.simulation" simulation
}

# The device becomes the stand-in driver's sm_90, which takes real code but does not run it.
on_the_standin() {
    needs nvcc
    export LD_LIBRARY_PATH=$TEST_BUILD_DIR/tests/runtime/standin:$LD_LIBRARY_PATH
    export STANDIN_LAUNCHES=$PWD/.launches
}

# launched COUNT PATTERN: the stand-in has run just so many kernels with such a symbol.
launched() { [[ $(grep -c "$2" "$STANDIN_LAUNCHES") == "$1" ]]; }

# app.cu is a program of CUDA's runtime, for which there is a stand-in too. It launches `step`.
has_cuda_application() {
    on_the_standin
    nvcc --version | grep -q 'release 13\.' || needs "CUDA 13, whose cudart the stand-in is"
    LIBRARY_PATH=$(dirname "$(realpath "$(command -v nvcc)")")/../lib64
    export LIBRARY_PATH
    cat >app.cu <<'END'
__global__ void step(float *x) { *x += 1; }
int main()
{
    step<<<1, 1>>>(nullptr);
    return cudaGetLastError();
}
END
}

# compile FILE ARGUMENT...: with the launchers of the bundles that the page has made.
compile() {
    local header compiler=(cc -std=gnu11) flags
    has_saxpy
    [[ $1 == *.c ]] || compiler=(c++ -std=c++17)
    for header in *.gpurtc.h; do
        echo "#include \"$header\""
    done >launchers.h
    read -ra flags <<<"$(pkg-config --cflags --libs gpurtc)"
    "${compiler[@]}" -Wall -Wextra -Werror -Wno-unused -I. -I"$tests" "$@" "${flags[@]}" -lm
}

build_and_run() {
    has_saxpy
    compile "$1" ./*.gpurtc.c -o .program
    ./.program
}
