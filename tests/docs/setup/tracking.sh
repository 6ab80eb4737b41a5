# shellcheck shell=bash
gpurtc-track simulate --particles 50 -o source >/dev/null
mv source/*-hits.csv HITS.csv
mv source/*-truth.csv LABELS.csv
