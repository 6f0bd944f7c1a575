# The large recording that profile benchmarks share: system-wide, with call graphs, of a mixed load.
# It shows everything that the machine runs, so it stays in scratch space. Source common.bash first.

RECORDING_SAMPLES=${RECORDING_SAMPLES:-500000}

require_recording() {
    command -v perf >/dev/null || skip_bench "perf is not installed"
    perf stat -a -e cpu-clock true >/dev/null 2>&1 || skip_bench "system-wide perf is not allowed"
}

# Each CPU is sampled fast, so that the recording takes seconds; these two go together.
recording_frequency() {
    local limit
    limit=$(</proc/sys/kernel/perf_event_max_sample_rate)
    echo $((limit < 20000 ? limit : 20000))
}

recording_seconds() {
    echo $((RECORDING_SAMPLES * 5 / 4 / ($(recording_frequency) * $(nproc)) + 2))
}

# mixed_load SECONDS: compilers, interpreters, a JIT, compression, system calls and many short
# processes, on every CPU.
mixed_load() {
    local end=$((SECONDS + $1)) job copy pids=()
    local jobs=(
        'echo "#include <regex>" | c++ -O2 -x c++ -S -o /dev/null -'
        'node -e "for (let i = 0; i < 2e5; i++) JSON.parse(JSON.stringify({i, a: [i, String(i)]}))"'
        'python3 -c "sorted(str(i * i) for i in range(400000))"'
        'head -c 1M /dev/urandom | base64 | xz -1 | xz -d | sort | sha256sum'
        'find /usr/include /usr/share -size +1k; dd if=/dev/zero of=/dev/null count=100000'
        'for i in {1..100}; do date | cat; done'
    )
    for ((copy = 0; copy * ${#jobs[@]} < 2 * $(nproc); copy++)); do
        for job in "${jobs[@]}"; do
            while ((SECONDS < end)); do bash -c "$job" || true; done >/dev/null 2>&1 &
            pids+=($!)
        done
    done
    wait "${pids[@]}"
}

# count_samples PERF_DATA
count_samples() {
    perf report --stats -i "$1" 2>/dev/null | awk '/SAMPLE events/ && !seen++ { print $3 }'
}

# make_recording FILE: a perf.data of at least RECORDING_SAMPLES samples. Sets `samples`.
make_recording() {
    local seconds attempt
    require_recording
    seconds=$(recording_seconds)
    for attempt in 1 2 3; do
        perf record -q -a -g -N -k monotonic --no-bpf-event -F "$(recording_frequency)" -o "$1" \
            -- bash -c "$(declare -f mixed_load); mixed_load $seconds"
        samples=$(count_samples "$1")
        ((samples < RECORDING_SAMPLES)) || return 0
        rm -f "$1"
        seconds=$((seconds * (attempt + 1)))
    done
    echo "perf recorded only $samples of $RECORDING_SAMPLES samples" >&2
    return 1
}
