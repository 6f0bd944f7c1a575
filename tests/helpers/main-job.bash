# The main job, from whichever executables come first on PATH.

main_job() {
    kerneltools-start --subtools perf,turbostat --interval 10
    local status=0
    "$BUILD/demo/word-stats" 0.5 || status=$?
    kerneltools-stop --subtools perf,turbostat --interval 10
    assert_equal "$status" 0
    kerneltools-post-process
    assert_contains "$(cat postprocess/top-functions.txt)" linear_search
    assert_contains "$(xz -dc postprocess/metric-data-*stat.json.xz)" cpu-busy-pct
    [[ -s postprocess/flamegraph.svg && -s postprocess/report.html ]]
}
