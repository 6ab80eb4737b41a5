#!/bin/sh
# An application builds libgpurtc as a meson subproject from a git URL, with two back ends left out.
# Usage: subproject.sh SOURCE_FOLDER
set -eu
# shellcheck source=package_steps.sh
. "$(dirname "$0")/package_steps.sh"

cp -R "$source_folder/docs/examples/saxpy" .
mkdir saxpy/subprojects
cat >saxpy/subprojects/gpurtc.wrap <<END
[wrap-git]
url = file://$source_folder
revision = head

[provide]
dependency_names = gpurtc
END

step "it builds and runs"
meson_build build saxpy --force-fallback-for gpurtc -Dgpurtc:cuda=disabled -Dgpurtc:hip=disabled
run_saxpy build/saxpy

step "a back end that was left out says so"
if GPURTC_BACKEND=cuda build/saxpy 2>message; then
    exit 1
fi
cat message
grep -q -- -Dcuda=enabled message
