#!/bin/sh
# A release archive installs a tree that works, for every build system, after it has been moved.
# Usage: package.sh SOURCE_FOLDER
set -eu
# shellcheck source=package_steps.sh
. "$(dirname "$0")/package_steps.sh"
prefix=$scratch/moved/prefix

# The manual's commands, in the current folder. The options that are added override its own.
install_as_shown() (
    # shellcheck disable=SC2317 # the commands call it
    meson() {
        [ "$1" != setup ] || set -- "$@" --prefix "$scratch/first" --buildtype plain \
            -Dtests=disabled -Ddefault_library=both
        quietly command meson "$@"
    }
    eval "$(sed -n '/^## Build and install/,/^```$/{/^meson /p}' docs/installing.md)"
)

install_from_archive() {
    quietly git clone "$source_folder" checkout
    quietly meson setup checkout/build checkout -Dtests=disabled
    quietly meson dist -C checkout/build --no-tests --formats gztar
    mkdir source
    tar -xf checkout/build/meson-dist/gpurtc-*.tar.gz -C source --strip-components 1
    (cd source && install_as_shown)
    cp -R source/docs/examples source/tests/project/application .
    rm -rf checkout source
    mkdir moved
    mv first "$prefix"
    PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name gpurtc.pc)")
    export PKG_CONFIG_PATH
}

saxpy_builds_three_ways() {
    meson_build by-meson examples/saxpy
    run_saxpy by-meson/saxpy
    cmake_build examples/saxpy by-cmake "$prefix"
    run_saxpy by-cmake/saxpy
    quietly make -C examples/saxpy
    run_saxpy examples/saxpy/saxpy
}

static_library_links_and_hides_its_insides() {
    "$source_folder/tests/project/exports.sh" "$PKG_CONFIG_PATH/../libgpurtc.a" "$prefix/include"
    flags=$(pkg-config --static --cflags --libs gpurtc | sed 's/-lgpurtc/-l:libgpurtc.a/')
    # shellcheck disable=SC2086 # one word a flag
    cc examples/saxpy/main.c examples/saxpy/saxpy.gpurtc.c $flags -o "$prefix/bin/saxpy"
    run_saxpy "$prefix/bin/saxpy"
}

cmake_passes_on_the_target_and_follows_headers() {
    mv application 'an application'
    cmake_build 'an application' by-target "$prefix"
    test "$(by-target/application)" = 42
    sed -i 's/40/50/' 'an application/settings/settings.h'
    quietly cmake --build by-target
    test "$(by-target/application)" = 52
}

programs_and_the_tracker_example_run() {
    "$prefix/bin/gpurtc-cache" --version
    "$prefix/bin/gpurtc-track" simulate --particles 50 -o events
    "$prefix/bin/gpurtc-track" run events/*-hits.csv -o tracks.csv | grep '^[1-9][0-9]* tracks'
    meson_build tracker examples/tracker
    tracker/tracker
}

cub_example_builds() {
    if ! command -v nvcc >/dev/null; then
        echo "left out: there is no CUDA toolkit"
        return
    fi
    cmake_build examples/cub cub "$prefix"
    quietly "$prefix/bin/gpurtc-cache" warm cub/sort --arch sm_90 --kernel 'sort_tiles<float,128,4>'
    cub/sort || [ $? = 77 ]
}

launcher_builds_an_object() {
    "$prefix/bin/gpurtc-cc" --version
    test -s "$prefix/share/man/man1/gpurtc-cc.1"
    test -s "$prefix/share/bash-completion/completions/gpurtc-cc"
    if ! command -v nvcc >/dev/null; then
        echo "left out: there is no CUDA toolkit"
        return
    fi
    echo '__global__ void one(int *x) { *x = 1; }' >one.cu
    "$prefix/bin/gpurtc-cc" nvcc -c one.cu
    grep -qF "$(realpath "$PKG_CONFIG_PATH/..")/libgpurtc.so.1" one.o
    "$prefix/bin/gpurtc-cache" warm one.o --arch sm_90
}

for check in install_from_archive saxpy_builds_three_ways \
    static_library_links_and_hides_its_insides cmake_passes_on_the_target_and_follows_headers \
    programs_and_the_tracker_example_run cub_example_builds launcher_builds_an_object; do
    step "$check"
    "$check"
done
