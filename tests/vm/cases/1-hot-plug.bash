# The real turbostat, and cpustat, on two sockets while a CPU goes away and comes back.
# shellcheck disable=SC2016

tables_in() { # LOG
    grep -c Time_Of_Day_Seconds "$1" || true
}

has_tables() { # LOG COUNT
    (($(tables_in "$1") >= $2))
}

await_more_tables() { # LOG
    wait_until has_tables "$1" $(($(tables_in "$1") + 3))
}

record_hot_plug() { # SUBTOOL
    run kerneltools-start --subtools "$1" --interval 0.3
    assert_exit 0
    await_more_tables "$1-stdout.txt"
    echo 0 >/sys/devices/system/cpu/cpu3/online
    OFFLINE_MS=$((${EPOCHREALTIME/./} / 1000))
    await_more_tables "$1-stdout.txt"
    ONLINE_MS=$((${EPOCHREALTIME/./} / 1000))
    echo 1 >/sys/devices/system/cpu/cpu3/online
    await_more_tables "$1-stdout.txt"
    run kerneltools-stop
    assert_exit 0
    run kerneltools-post-process --metrics-only
    assert_exit 0
    [[ -s postprocess/metric-data-$1.csv.xz && -s postprocess/metric-data-$1.json.xz ]]
    kerneltools-post-process --json >metrics.json
}

# Prints for each CPU its package, and whether it has samples before, within and after the gap.
coverage() { # SOURCE TYPE
    jq -r --arg source "$1" --arg type "$2" --argjson off "$OFFLINE_MS" --argjson on "$ONLINE_MS" '
        [.[] | select(.desc.source == $source and .desc.type == $type and .names.cpu)]
        | sort_by(.names.cpu) | map("\(.names.cpu)/\(.names.package):" + (.samples
            | [any(.[1] <= $off), any(.[0] >= $off and .[1] <= $on), any(.[0] >= $on)]
            | map(if . then "y" else "n" end) | join("")))
        | join(" ")' metrics.json
}

turbostat_hot_plug() {
    record_hot_plug turbostat
    assert_equal "$(subtool_field turbostat '.backend + " " + .status')" "external ok"
    assert_equal "$(coverage turbostat irq-sec)" "0/0:yyy 1/0:yyy 2/1:yyy 3/1:yny"
}

cpustat_hot_plug() {
    record_hot_plug cpustat
    assert_equal "$(coverage cpustat cpu-busy-pct)" "0/0:yyy 1/0:yyy 2/1:yyy 3/1:yny"
    assert_equal "$(jq '[.[] | select(.desc.type == "cpu-busy-pct") | .samples[][2]]
        | all(. >= 0 and . <= 1)' metrics.json)" true
}

check "turbostat: a CPU that goes offline has a gap, and the others go on" turbostat_hot_plug
check "cpustat: a CPU that goes offline has a gap, and the others go on" cpustat_hot_plug
