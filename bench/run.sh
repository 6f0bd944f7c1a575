#!/usr/bin/env bash
# What kerneltools-run adds to a short command, results included.
# shellcheck source=bench/common.bash
source "$(dirname "$0")/common.bash"

kerneltools-run --check 2>log || skip_bench "profiling is not possible here: $(tail -n 1 log)"

command="awk 'BEGIN { for (i = 0; i < 1e7; i++) s += sqrt(i) }'"
measure 3 "$command"
alone=$wall
for backend in auto builtin; do
    measure 3 "kerneltools-run --backend $backend -- $command 2>log"
    figure "kerneltools-run --backend $backend adds, seconds" "$(calc "$wall - $alone")" '<' 2
done
