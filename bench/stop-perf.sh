#!/bin/bash
# Stopping a large system-wide profile, beside compressing its perf.data alone.
# shellcheck source=bench/common.bash
source "$(dirname "$0")/common.bash"
# shellcheck source=bench/recording.bash
source "$ROOT/bench/recording.bash"
require_recording

cleanup() {
    kerneltools-stop --output-dir "$SCRATCH/run" --perf-archive OFF >/dev/null 2>&1
}

# Records, and times the one stop that a run can have. Sets `stop_wall`, `xz_wall` and `samples`.
record_and_stop() {
    rm -rf run
    kerneltools-start --subtools perf --backend external --output-dir run \
        --perf-frequency "$(recording_frequency)" --record-opts '-m 16M' 2>start.txt
    mixed_load "$(recording_seconds)"
    measure 1 "kerneltools-stop --output-dir run $* 2>stop.txt"
    stop_wall=$wall
    samples=$(jq '.subtools[0].details.samples' run/kerneltools-run.json)
    xz -dc run/perf.data.xz >perf.data
    measure 1 'xz -0 -T0 -c perf.data >compressed'
    xz_wall=$wall
}

record_and_stop --perf-archive OFF
figure "samples" "$samples" '>=' "$RECORDING_SAMPLES"
figure "stop without the archive / xz -0 -T0" "$(calc "$stop_wall / $xz_wall")"
figure "stop without the archive / (1.5 x xz -0 -T0 + 1 s)" \
    "$(calc "$stop_wall / (1.5 * $xz_wall + 1)")" '<=' 1

record_and_stop
figure "stop with the archive / xz -0 -T0" "$(calc "$stop_wall / $xz_wall")"
