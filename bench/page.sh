#!/usr/bin/env bash
# The report page's size and speed, for one large machine and for a fleet. The profiles draw on
# 100,000 distinct stacks.
# shellcheck source=bench/common.bash
source "$(dirname "$0")/common.bash"
# shellcheck source=tests/helpers/browser.bash
source "$ROOT/tests/helpers/browser.bash"

MAKE_RUN=$PROGRAMS/../unit/make_run
RANGE="begin=1790000060000&end=1790003000000"
obstacle=$(browser_obstacle)

judge() { # LABEL INPUT VIEW...
    measure 1 "kerneltools-report html --output page.html $2"
    figure "$1: seconds to make the page" "$wall"
    figure "$1: MiB to make the page" "$mib"
    figure "$1: MB" "$(calc "$(stat -c %s page.html) / 1e6")" '<=' 10
    [[ -z $obstacle ]] || { echo "skipped in the browser: $obstacle" && return; }
    local times
    times=$(node "$ROOT/bench/page.mjs" page.html "${@:3}")
    figure "$1: ms until usable" "${times% *}" '<=' 2000
    figure "$1: ms for the slowest refilter" "${times#* }" '<' 200
}

"$MAKE_RUN" large node 256 3600 99 1 &
large=$!
for host in {1..100}; do "$MAKE_RUN" "fleet/$host" "node-$host" 32 120 19 "$host"; done
wait "$large"

judge "256 CPUs for an hour at 99 Hz" large "$RANGE" "$RANGE&cpus=0-199" "$RANGE&cpus=3" \
    "noidle=1" "noidle=1&inverted=1" "noidle=1&search=lookup" ""
judge "100 hosts of 32 CPUs" fleet "$RANGE" "$RANGE&cpus=0-23" "noidle=1" "noidle=1&inverted=1" \
    "noidle=1&search=lookup" ""
