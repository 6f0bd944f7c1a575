# The guest's half of ./record: it prints the run as an archive.

record_run() {
    hostname guest
    kerneltools-start --output-dir /tmp/run --subtools turbostat,cpustat,perf,perf-stat,sysfs-trace \
        --interval 1 --perf-frequency 49 --perf-archive OFF \
        --sysfs-trace-setup 'echo 1 >events/sched/sched_process_exec/enable'
    for phase in warmup measure; do
        kerneltools-start --output-dir /tmp/run --phase $phase
        word-stats 1
    done
    kerneltools-stop --output-dir /tmp/run
}

check "a run to store" record_run
tar -c -C /tmp run | base64 | sed 's/^/archive /'
