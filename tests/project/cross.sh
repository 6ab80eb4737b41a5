#!/bin/sh
# A cross build runs nothing that it compiles: it takes gpurtc-embed from the PATH. The compiler is
# the native one, which meson is told is foreign. The library is static only, and has no OpenCL.
# Usage: cross.sh SOURCE_FOLDER
set -eu
# shellcheck source=package_steps.sh
. "$(dirname "$0")/package_steps.sh"

cat >cross.ini <<END
[binaries]
c = 'cc'
ar = 'ar'
strip = 'strip'
objcopy = 'objcopy'
pkgconfig = 'pkg-config'

[properties]
needs_exe_wrapper = true

[host_machine]
system = 'linux'
cpu_family = '$(uname -m)'
cpu = '$(uname -m)'
endian = 'little'
END

PATH=$(dirname "$TEST_EMBED"):$PATH
meson_build build "$source_folder" --cross-file cross.ini --prefix "$scratch/prefix" \
    -Ddefault_library=static -Dopencl=disabled -Dwerror=true
quietly meson install -C build
test ! -e prefix/bin/gpurtc-embed
test -e prefix/lib/libgpurtc.a
test ! -e prefix/lib/libgpurtc.so
prefix/bin/gpurtc-track --version
