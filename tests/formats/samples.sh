#!/bin/bash
# Every release opens what the earlier ones stored, and finds their code under the same keys.
# Usage: samples.sh [write FOLDER]
# To add a version: meson test -C build formats --test-args "write $PWD/tests/formats/version-N"
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=tests/deployment/common.sh
source "$here/../deployment/common.sh"

payload_samples=(ir preprocessed supplement)
constants=(--constant 'line=3,0.5' --constant "table=$(seq -s, 0 100 6300)")

# The stand-in driver is an sm_90 GPU of one model, on every machine.
on_gpu() {
    LD_LIBRARY_PATH=$TEST_STANDIN:${LD_LIBRARY_PATH-} STANDIN_GPUS=90 GPURTC_BACKEND=cuda \
        succeeds "$TEST_USER" "$@"
}

# An nvcc whose preprocessed text keeps only the lines of forms.cu.
write_headerless_nvcc() {
    cat >nvcc <<'SCRIPT'
#!/bin/bash
nvcc "$@" || exit
[[ " $* " == *" -E "* ]] || exit 0
text=${*: -1}
awk '/^# [0-9]/ { is_own = $3 ~ /(forms|empty)\.cu"$/ } is_own' "$text" >"$text.own"
mv "$text.own" "$text"
SCRIPT
    chmod +x nvcc
}

write_payloads() {
    local embed=("$TEST_EMBED" "$here/forms.cu" --bounds bounds --name sample -o made) name
    write_headerless_nvcc
    succeeds "${embed[@]}" --form ir --arch sm_80,sm_90
    cp made/sample.gpurtc "$1/ir.gpurtc"
    GPURTC_NVCC=$PWD/nvcc succeeds "${embed[@]}" --form preprocessed --instance 'measure<int>'
    cp made/sample.gpurtc "$1/preprocessed.gpurtc"
    succeeds "${embed[@]}" -DWITH_HOST_CODE
    says 'the source form lacks'
    cp made/sample.gpurtc "$1/supplement.gpurtc"
    export GPURTC_CACHE_DIR=$scratch/payloads
    for name in "${payload_samples[@]}"; do
        succeeds "$TEST_CACHE" warm "$1/$name.gpurtc" --arch sm_90 "${constants[@]}"
    done
    succeeds "$TEST_CACHE" export -o "$1/payloads.archive"
}

write_samples() {
    mkdir "$1"
    echo 'evaluate * 64' >bounds
    local embed=("$TEST_EMBED" "$here/sample.cu" --bounds bounds --math fast -DUNUSED=1 --name sample)
    succeeds "${embed[@]}" -o plain
    succeeds "${embed[@]}" -o precompiled --precompile sm_90 "${constants[@]}"
    cp plain/sample.gpurtc "$1/sample.gpurtc"
    cp precompiled/sample.gpurtc "$1/precompiled.gpurtc"
    export GPURTC_CACHE_DIR=$scratch/written
    GPURTC_RECORD=$1/recording on_gpu load "$1/sample.gpurtc"
    on_gpu tune "$1/sample.gpurtc"
    succeeds "$TEST_CACHE" export -o "$1/archive"
    mkdir "$1/cache"
    cp -r written/entries "$1/cache"
    "$TEST_TRACK" detector alice-its >"$1/detector.json"
    write_payloads "$1"
}

check_stored_code() {
    export GPURTC_NO_COMPILE=1
    echo "the cache folder, with its tuning result"
    GPURTC_CACHE_DIR=$PWD/cache on_gpu load sample.gpurtc
    says 'cached 1, threads 96'
    GPURTC_CACHE_DIR=$PWD/cache succeeds "$TEST_CACHE" verify

    export GPURTC_CACHE_DIR=$PWD/new
    echo "the precompiled bundle"
    on_gpu load precompiled.gpurtc
    says 'cached 1, threads 64'
    echo "the archive, as a tier and imported"
    GPURTC_CACHE_PATH=$PWD/archive on_gpu load sample.gpurtc
    says 'cached 1, threads 96'
    succeeds "$TEST_CACHE" import archive
    on_gpu load sample.gpurtc
    says 'cached 1, threads 96'
    echo "the recording"
    succeeds "$TEST_CACHE" warm recording --arch sm_90
    says '0 compiled, 1 cached'
    unset GPURTC_NO_COMPILE
}

check_payloads() {
    local name
    for name in "${payload_samples[@]}"; do
        echo "the $name bundle, under its old keys"
        GPURTC_NO_COMPILE=1 GPURTC_CACHE_PATH=$PWD/payloads.archive on_gpu load "$name.gpurtc"
        says 'cached [1-9], threads 64'
        GPURTC_NO_COMPILE=1 GPURTC_CACHE_PATH=$PWD/payloads.archive \
            succeeds "$TEST_CACHE" warm "$name.gpurtc" --arch sm_90 "${constants[@]}"
        if [[ $(nvcc --version 2>&1) != *'release 13'* ]]; then
            echo "skipped: compiling it anew needs CUDA 13"
            continue
        fi
        GPURTC_CACHE_DIR=$PWD/anew succeeds "$TEST_CACHE" warm "$name.gpurtc" --arch sm_90 \
            "${constants[@]}"
        says ' 0 cached, 0 failed'
    done
}

# The archive has only a tuning result for the version 2 sample, and its list of models.
check_tuned_models() {
    echo "the list of tuned models"
    cd "$scratch/version-2"
    install -m 644 "$here/models-1.archive" .
    GPURTC_NO_COMPILE=1 GPURTC_CACHE_PATH=$PWD/models-1.archive:$PWD/archive \
        succeeds "$TEST_CACHE" warm sample.gpurtc --arch sm_90 "${constants[@]}"
    says '0 compiled, 2 cached'
}

# Its requests are at version 3. tests/project/arm.sh finds them under their keys.
check_other_host() {
    echo "the entries from aarch64 open, and do not serve"
    install -m 644 "$here/aarch64.archive" .
    export GPURTC_CACHE_DIR=$scratch/other-host
    succeeds "$TEST_CACHE" import aarch64.archive
    "$TEST_CACHE" explain sample.gpurtc --arch sm_90 "${constants[@]}" >explained || true
    grep 'host is x86-64, was aarch64' explained
}

# Both are of the version 2 sample. The stand-in runs no code, so a replay gets as far as comparing.
check_learning() {
    local -x GPURTC_CACHE_PATH GPURTC_CACHE_DIR=$scratch/learning
    local version
    for version in 1 2; do
        echo "the learned variant, version $version"
        install -m 644 "$here/learned-$version.archive" .
        GPURTC_CACHE_PATH=$PWD/learned-$version.archive:$PWD/archive
        GPURTC_NO_COMPILE=1 GPURTC_LOG=info on_gpu run sample.gpurtc
        says 'runs a learned variant: 1 value'
    done
    echo "the watch folder"
    if ! command -v nvcc >/dev/null; then
        echo "skipped: its trial needs CUDA"
        return
    fi
    cp -r "$here/watch-1" .
    GPURTC_CACHE_PATH='' LD_LIBRARY_PATH=$TEST_STANDIN:${LD_LIBRARY_PATH-} STANDIN_GPUS=90 \
        succeeds "$TEST_CACHE" learn --from watch-1
    says '^evaluate .* 1 .*it changed no memory'
}

check_version() {
    cp -r "$1" "$scratch/${1##*/}"
    chmod -R u+w,go-w "$scratch"
    cd "$scratch/${1##*/}"
    check_stored_code
    echo "the detector file"
    succeeds "$TEST_TRACK" detector detector.json
    says '393\.3'
    echo "the bundle, compiled anew"
    GPURTC_CACHE_DISABLE=1 succeeds "$TEST_USER" run sample.gpurtc
    says 'y 1030.5'
    [[ $1 == */version-1 ]] || check_payloads
}

if [[ ${1-} == write ]]; then
    write_samples "$2"
    exit
fi
[[ $(uname -m) == x86_64 ]] || skip "the samples have the keys of x86-64"
GPURTC_CACHE_DISABLE=1 needs_device
for version in "$here"/version-*; do
    check_version "$version"
done
check_tuned_models
check_learning
check_other_host
