# shellcheck shell=bash
# What is tuned must not reach the other tests.
export GPURTC_CACHE_PATH=$GPURTC_CACHE_DIR GPURTC_CACHE_DIR=$PWD/.cache

gpurtc-track() {
    case $1 in
    tune) set -- "$@" --bounds 256 --repeats 1 ;;
    bench) set -- "$@" --rounds 2 ;;
    esac
    command gpurtc-track "$@" | tee -a printed
}

gpurtc-track simulate --particles 50 -o source
mv source/*-hits.csv HITS.csv

finish() { grep -q '0 rejected' printed && grep -q '^gain from' printed; }
