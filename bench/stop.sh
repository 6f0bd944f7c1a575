#!/usr/bin/env bash
# How long start, --phase and stop keep their caller waiting.
# shellcheck source=bench/common.bash
source "$(dirname "$0")/common.bash"

cleanup() {
    for folder in run-*/; do kerneltools-stop --output-dir "$folder" 2>/dev/null; done
}

# timed NAME COMMAND...: adds the command's wall time to the file NAME.
timed() {
    local begin=$EPOCHREALTIME
    "${@:2}" 2>log || { cat log >&2 && return 1; }
    calc "$EPOCHREALTIME - $begin" >>"$1"
    echo >>"$1"
}

median() {
    sort -g "$1" | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

for i in {1..7}; do
    timed default-start kerneltools-start --output-dir "run-default-$i"
    sleep 1
    timed phase kerneltools-start --output-dir "run-default-$i" --phase measure
    timed default-stop kerneltools-stop --output-dir "run-default-$i"
    timed builtin-start kerneltools-start --output-dir "run-builtin-$i" --subtools cpustat
    kerneltools-stop --output-dir "run-builtin-$i" 2>/dev/null
done

figure "start of a default run, seconds" "$(median default-start)"
figure "start of cpustat, seconds" "$(median builtin-start)" '<' 0.1
figure "beginning a phase, seconds" "$(median phase)" '<' 0.01
figure "stop of a default run, seconds" "$(median default-stop)" '<' 0.5
