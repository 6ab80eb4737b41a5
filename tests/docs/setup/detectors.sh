# shellcheck shell=bash
gpurtc-track simulate --particles 300 -o source >/dev/null
mv source/*-hits.csv hits.csv

finish() { (($(cut -d, -f3 tracks.csv | sort -u | wc -l) > 250)); }
