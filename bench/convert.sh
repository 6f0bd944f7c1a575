#!/usr/bin/env bash
# Converting an hour of turbostat from 256 CPUs, beside the xz work that no converter can avoid.
# MAKE_LOG may name another program that prints such a log.
# shellcheck source=bench/common.bash
source "$(dirname "$0")/common.bash"

reference=${MAKE_LOG:-$ROOT/../shared/tools/make-turbostat-log}
if [[ -x $reference ]]; then
    echo "log from $(basename "$reference")"
    "$reference" >log.txt
else
    echo "log from tests/programs/turbostat_log"
    "$PROGRAMS/turbostat_log" 64 3600 >log.txt
fi
# Like stop's own, this stream is made by the fast preset.
xz -0 -T0 log.txt

measure 2 'kerneltools-post-process --metrics-only --output-dir out log.txt.xz 2>/dev/null'
ours=$wall peak=$mib
xz -dc out/metric-data-turbostat.csv.xz >metrics.csv
measure 2 'xz -dc log.txt.xz >/dev/null'
unpack=$wall
measure 2 'xz -0 -T0 -c metrics.csv >/dev/null'
figure "convert: wall time over xz -dc of the log plus xz -0 -T0 of the CSV" \
    "$(calc "$ours / ($unpack + $wall)")" '<=' 1.2
figure "convert: seconds" "$ours"
figure "convert: peak MiB" "$peak" '<=' 64
rm metrics.csv

# A quarter of the CPUs keeps this short; memory that followed the length would show as well.
for intervals in 1800 18000; do
    "$PROGRAMS/turbostat_log" 16 $intervals >log.txt
    shorter=$mib
    measure 1 'kerneltools-post-process --metrics-only --output-dir out log.txt 2>/dev/null'
done
figure "convert: peak memory at ten times the length, as a ratio" "$(calc "$mib / $shorter")" '<=' 1.2
