# The sampler and perf-stat on Debian's kernel, which has modules, while a CPU is replugged.
# shellcheck disable=SC2016

# The CPU is back before either can have seen it go, but its perf events are dead.
replug_under_builtin_collectors() {
    kerneltools-start --subtools perf,perf-stat --backend builtin --perf-archive OFF \
        --perf-frequency 20 --interval 2 --stat-events cpu-clock
    local began=$SECONDS
    echo 0 >/sys/devices/system/cpu/cpu3/online
    echo 1 >/sys/devices/system/cpu/cpu3/online
    sleep $((SECONDS - began < 8 ? SECONDS - began + 3 : 11)) # the sampler's next update
    local since=$((${EPOCHREALTIME/./} / 1000))
    taskset -c 3 bash -c 'while ((SECONDS < 4)); do :; done'
    kerneltools-stop
    kerneltools-post-process --json >metrics.json

    latest() { # SOURCE
        jq --arg source "$1" --argjson since "$since" '[.[] | select(.desc.source == $source
            and .names.cpu == "3") | .samples[] | select(.[1] > $since + 1000) | .[2]]' metrics.json
    }
    assert_between "$(latest perf-record | jq add)" 1e9 1e11
    assert_between "$(latest perf-stat | jq max)" 0.5e9 2e9
    jq -e 'any(.names.cmd == "bash" and (.names.function | startswith("[") | not))' metrics.json
}

check "the sampler and perf-stat go on after a CPU is replugged" replug_under_builtin_collectors
