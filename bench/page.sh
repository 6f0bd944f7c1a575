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

LARGE="256 CPUs for an hour at 99 Hz"
FLEET="100 hosts of 32 CPUs"

make_page() { # LABEL INPUT
    SCRATCH=$PWD/$2 measure 1 "kerneltools-report html --output $2.html $2"
    figure "$1: CPU seconds to make the page" "$cpu"
    figure "$1: MiB to make the page" "$mib"
}

judge() { # LABEL INPUT VIEW...
    figure "$1: MB" "$(calc "$(stat -c %s "$2.html") / 1e6")" '<=' 10
    [[ -z $obstacle ]] || { echo "skipped in the browser: $obstacle" && return; }
    local times
    times=$(node "$ROOT/bench/page.mjs" "$2.html" "${@:3}")
    figure "$1: ms until usable" "${times% *}" '<=' 2000
    figure "$1: ms for the slowest refilter" "${times#* }" '<' 200
}

# The pages are made side by side; only the browser needs the machine to itself.
{ "$MAKE_RUN" large node 256 3600 99 1 && make_page "$LARGE" large; } &
large=$!
for host in {1..100}; do "$MAKE_RUN" "fleet/$host" "node-$host" 32 120 19 "$host"; done
make_page "$FLEET" fleet
wait "$large"

judge "$LARGE" large "$RANGE" "$RANGE&cpus=0-199" "$RANGE&cpus=3" \
    "noidle=1" "noidle=1&inverted=1" "noidle=1&search=lookup" ""
judge "$FLEET" fleet "$RANGE" "$RANGE&cpus=0-23" "noidle=1" "noidle=1&inverted=1" \
    "noidle=1&search=lookup" ""
