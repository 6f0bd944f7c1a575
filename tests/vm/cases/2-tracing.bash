# The real trace-cmd, and function tracing through sysfs-trace.
# shellcheck disable=SC2034 # assert_as_found reads FOUND

EXEC_EVENT='-e sched:sched_process_exec'
TRACE_SYNC=(
    --sysfs-trace-setup 'echo ksys_sync > /sys/kernel/debug/tracing/set_ftrace_filter'
    --sysfs-trace-setup 'echo function > /sys/kernel/tracing/current_tracer'
)

# Three executions of /usr/bin/sync on CPU 2, each of which calls ksys_sync once.
workload() {
    for _ in 1 2 3; do taskset -c 2 /usr/bin/sync; done
}

recorded_syncs() {
    xzcat trace-cmd-report.txt.xz | grep -c 'sched_process_exec.*/usr/bin/sync'
}

traced_syncs() {
    xzcat trace.cpu2.out.xz | grep -c ': ksys_sync'
}

# First, while the kernel has yet to grow its top-level buffer.
all_together() {
    run kerneltools-start --subtools sysfs-trace,turbostat,trace-cmd,cpustat --interval 1 \
        --trace-cmd-record-opts "$EXEC_EVENT" "${TRACE_SYNC[@]}"
    assert_exit 0
    workload
    assert_between "$(<"$TRACING/buffer_size_kb")" 1400 1420
    run kerneltools-stop
    assert_exit 0
    assert_equal "$(recorded_syncs) $(traced_syncs)" "3 3"
    assert_as_found
    run kerneltools-post-process
    assert_exit 0
    [[ -s postprocess/metric-data-turbostat.csv.xz && -s postprocess/metric-data-cpustat.csv.xz ]]
}

trace_cmd_alone() {
    run kerneltools-start --subtools trace-cmd --trace-cmd-record-opts "$EXEC_EVENT"
    assert_exit 0
    local before=$EPOCHREALTIME after reported
    workload
    after=$EPOCHREALTIME
    run kerneltools-stop
    assert_exit 0
    assert_equal "$(echo trace.dat*) $(recorded_syncs)" "trace.dat.xz 3"
    assert_between "$(xzcat trace-cmd-report.txt.xz | awk '/bin.sync/ { print $3; exit }' | tr -d :)" \
        "$before" "$after"
    # The kernel's count takes in the marker with which --date calibrates.
    reported=$(xzcat trace-cmd-report.txt.xz | grep -c sched_process_exec)
    assert_between "$(subtool_field trace-cmd .details.events)" "$reported" $((reported + 1))
    assert_as_found
    run kerneltools-post-process
    assert_exit 0
}

function_tracing() {
    run kerneltools-start --subtools sysfs-trace "${TRACE_SYNC[@]}" \
        --sysfs-trace-setup 'echo ksys_sync:stacktrace:1 >> set_ftrace_filter' \
        --sysfs-trace-setup 'echo msr_open:mod:msr > set_ftrace_notrace' \
        --sysfs-trace-setup 'echo vfs_read > set_graph_function; echo 1 > snapshot' \
        --sysfs-trace-setup 'echo "p:probed ksys_sync" > kprobe_events' \
        --sysfs-trace-setup 'echo 1 > events/kprobes/probed/enable; echo 5 > tracing_cpumask' \
        --sysfs-trace-setup 'echo "forked u64 at" > synthetic_events; cd events/sched' \
        --sysfs-trace-setup 'echo "hist:keys=child_pid:at=common_timestamp" > sched_process_fork/trigger' \
        --sysfs-trace-setup "echo 'hist:keys=pid:t=\$at:onmatch(sched.sched_process_fork).forked(\$t)' > sched_process_wait/trigger"
    assert_exit 0
    workload
    run kerneltools-stop
    assert_exit 0
    assert_equal "$(echo trace*.xz) $(traced_syncs)" "trace.cpu0.out.xz trace.cpu2.out.xz 3"
    assert_equal "$(xzcat trace.cpu2.out.xz | grep -c 'probed:')" 3
    assert_as_found
    assert_contains "$(at_tracer 'cat snapshot')" "Snapshot is freed"
    run kerneltools-post-process
    assert_exit 0
}

# This kernel shows the size that was asked for, which here is an eighth of the true one.
smallest_buffer() {
    local size=1 expected
    for expected in 3 0; do
        run kerneltools-start --output-dir $expected --subtools sysfs-trace \
            --sysfs-trace-setup "echo $size > buffer_size_kb"
        assert_exit 0
        taskset -c 2 bash -c 'for i in {1..2000}; do echo flood; done' >"$TRACING/trace_marker"
        run kerneltools-stop --output-dir $expected
        assert_exit $expected
        size=$(subtool_field sysfs-trace '.details["sufficient-buffer-size-kb"]' 3)
    done
    assert_equal "$(subtool_field sysfs-trace '.details["lost-events"]' 0)" 0
}

tracer_in_use_before() {
    at_tracer 'echo "p:theirs vfs_open" >kprobe_events; echo vfs_open msr_read >set_ftrace_filter
        echo vfs_statx:traceoff:0 >>set_ftrace_filter; echo function >current_tracer; echo 0 >tracing_on'
    local FOUND
    FOUND=$(at_tracer describe_tracer)
    run kerneltools-start --subtools sysfs-trace --sysfs-trace-setup 'echo > kprobe_events' \
        --sysfs-trace-setup 'echo ksys_sync > set_ftrace_filter; echo function_graph > current_tracer'
    assert_exit 0
    run kerneltools-stop
    assert_exit 0
    assert_as_found
    at_tracer 'echo nop >current_tracer; echo "!vfs_statx:traceoff:0" >set_ftrace_filter
        echo >set_ftrace_filter; echo >kprobe_events; echo 1 >tracing_on'
}

trace_cmd_killed() { # [STEP_BEFORE_STOP]
    run kerneltools-start --subtools trace-cmd --trace-cmd-record-opts "$EXEC_EVENT"
    assert_exit 0
    workload
    kill -KILL "$(<kerneltools-pids.txt)"
    "$@"
    run kerneltools-stop
    assert_exit 3 "trace-cmd died" "signal 9" "rebuilt trace.dat"
    assert_equal "$(echo trace.dat*) $(recorded_syncs)" "trace.dat.xz 3"
    assert_equal "$(pidof trace-cmd || true)" ""
    assert_as_found
}

end_early() {
    kill -TERM "$(supervisor_pid)"
    wait_until has_ended "$(supervisor_pid)"
    assert_as_found
}

both_without_supervisor() {
    run kerneltools-start --subtools trace-cmd,sysfs-trace --trace-cmd-record-opts "$EXEC_EVENT" \
        --sysfs-trace-setup 'echo syscalls:sys_enter_sync > set_event'
    assert_exit 0
    workload
    kill -KILL "$(supervisor_pid)"
    KERNELTOOLS_KILL_AT=ended run kerneltools-stop
    assert_exit 137
    run kerneltools-stop
    assert_exit 0
    assert_equal "$(recorded_syncs) $(xzcat trace.cpu2.out.xz | grep -c 'sys_sync()')" "3 3"
    assert_as_found
}

trace_cmd_bad_event() {
    run kerneltools-start --subtools trace-cmd --trace-cmd-record-opts '-e no_such_event'
    assert_exit 1 no_such_event "mend --trace-cmd-record-opts"
    assert_as_found
}

check "all together: both tracers keep their events, and metrics are converted" all_together
check "trace-cmd: the first events are there, with wall-clock times" trace_cmd_alone
check "sysfs-trace: function tracing, probes and histograms are recorded and removed" function_tracing
check "sysfs-trace: the size suggested after overruns of the smallest buffer suffices" smallest_buffer
check "sysfs-trace: a tracer, filters and a probe that were in use come back" tracer_in_use_before
check "trace-cmd is killed: its data is rebuilt and the tracer restored" trace_cmd_killed
check "trace-cmd is killed, and collection ends before stop: the same" trace_cmd_killed end_early
check "the supervisor and a stop are killed: both tracers still keep their events" both_without_supervisor
check "trace-cmd rejects an event: its error is quoted" trace_cmd_bad_event
