#!/usr/bin/env bats
# What post-process takes, and what it leaves where.
# shellcheck disable=SC2154 # bats sets stderr

load helpers/common
load helpers/metrics

setup() {
    enter_scratch
    CSV=metric-data-turbostat.csv.xz
}

# The CSV lines of the series with that type and CPU, without their index.
csv_lines() { # FOLDER TYPE CPU
    local index
    index=$(xz -dc "$1/metric-data-turbostat.json.xz" |
        jq --arg type "$2" --arg cpu "$3" '.[] | select(.desc.type == $type and .names.cpu == $cpu).idx')
    xz -dc "$1/$CSV" | sed -n "s/^$index,//p" | xargs
}

files_in() {
    (cd "$1" && find . ! -type d | sort | xargs)
}

@test "as crucible calls it: no arguments, and postprocess/ in use already" {
    make_run run
    cd run
    xz turbostat-stdout.txt
    mkdir postprocess
    kerneltools-post-process >postprocess/post-process-output.txt 2>&1
    assert_contains "$(cat postprocess/post-process-output.txt)" "metric series in postprocess"
    assert_equal "$(jq -c . postprocess/post-process-data.json)" \
        '{"rickshaw-bench-metric":{"schema":{"version":"2021.04.12"}},"tool":"kernel","primary-period":"measurement","primary-metric":"cpu-busy-pct","periods":[{"name":"measurement","metric-files":["metric-data-turbostat"]}]}'
    assert_equal "$(xz -dc postprocess/metric-data-turbostat.json.xz | jq -c '.[1]')" \
        '{"idx":1,"desc":{"source":"turbostat","class":"percentage","type":"cpu-busy-pct","default-aggregation":"avg"},"names":{}}'
    assert_equal "$(echo *)" "postprocess turbostat-stdout.txt.xz"
}

@test "equal neighbours merge into one line, but never across a gap" {
    make_run run
    sed -i '11s/800/nan/' run/turbostat-stdout.txt
    kerneltools-post-process --metrics-only run
    assert_equal "$(csv_lines run/postprocess cpu-busy-pct 0)" \
        "1700000000001,1700000010000,1 1700000010001,1700000022000,0.5"
    assert_equal "$(csv_lines run/postprocess cpu-busy-pct 1)" "1700000000001,1700000022000,0"
    assert_equal "$(csv_lines run/postprocess cpu-busy-freq-mhz 1)" \
        "1700000000001,1700000010000,800 1700000020001,1700000022000,800"
}

@test "converting again removes stale metrics, and nothing else" {
    make_run run
    mkdir run/postprocess out
    touch {run/postprocess,out}/{metric-data-{turbostat.json,turbostat.csv,cpustat.csv.xz,other.json.xz},notes.txt}
    for _ in 1 2; do
        kerneltools-post-process --metrics-only run
        assert_equal "$(files_in run/postprocess)" \
            "./$CSV ./metric-data-turbostat.json.xz ./notes.txt ./post-process-data.json"
    done
    kerneltools-post-process --metrics-only --output-dir out run
    [[ -e out/metric-data-other.json.xz && ! -e out/metric-data-turbostat.json ]]
}

@test "a failed conversion leaves the earlier results" {
    make_run run
    kerneltools-post-process --metrics-only run
    : >run/turbostat-stdout.txt
    run -1 kerneltools-post-process --metrics-only run
    xz -t "run/postprocess/$CSV"
}

@test "a full disk is an error, and leaves no partial file" {
    "$PROGRAMS/turbostat_log" 2 300 >log
    run -1 bash -c 'trap "" XFSZ; ulimit -f 16; exec kerneltools-post-process --metrics-only log'
    assert_contains "$output" "cannot write postprocess/$CSV"
    [[ ! -e postprocess ]]
}

@test "a planted postprocess link is not followed" {
    make_run run
    mkdir elsewhere
    ln -s ../elsewhere run/postprocess
    run -1 kerneltools-post-process run
    assert_contains "$output" "--output-dir"
    assert_equal "$(files_in elsewhere)" ""
}

@test "a lone log, standard input and a pipe give the same, and --json writes nothing" {
    local log=$FIXTURES/metrics/one-socket.txt
    mkdir tmp
    export TMPDIR=$PWD/tmp
    cmp <(kerneltools-post-process --json "$log") <(gzip <"$log" | kerneltools-post-process --json -)
    cmp <(kerneltools-post-process --json "$log") <(kerneltools-post-process --json <(cat "$log"))
    "$PROGRAMS/turbostat_log" 2 300 | kerneltools-post-process --json - | head -n 1
    assert_equal "$(find . -mindepth 1)" ./tmp
    kerneltools-post-process --metrics-only - <"$log"
    assert_equal "$(find postprocess -mindepth 1 | wc -l)" 3
}

@test "a tree: one bad run does not stop the rest" {
    make_run tree/profiler/1/kernel
    make_run tree/worker/2/other
    make_run tree/worker/1/kernel
    echo garbage >tree/worker/1/kernel/turbostat-stdout.txt
    ln -s .. tree/worker/loop
    run -3 kerneltools-post-process --metrics-only tree
    assert_contains "$output" "tree/worker/1/kernel/turbostat-stdout.txt: no turbostat table"
    assert_contains "$output" "3 runs: 2 whole, 0 partial, 1 failed"
    cmp tree/{profiler/1/kernel,worker/2/other}/postprocess/"$CSV"

    run -3 kerneltools-post-process --metrics-only --output-dir out tree
    cmp out/{profiler/1/kernel,worker/2/other}/"$CSV"
    convert 3 tree
    assert_equal "$(jq -r '[.[].run] | unique | join(" ")' metrics.json)" \
        "tree/profiler/1/kernel tree/worker/2/other"
}

@test "several paths never share a folder, and a missing one does not stop them" {
    make_run a/run
    make_run b/run
    run -3 kerneltools-post-process --metrics-only --output-dir out a/run b/run a/run/ missing
    assert_contains "$output" "cannot open missing"
    assert_equal "$(echo out/*)" "out/run out/run-2"
}

@test "a folder without runs is an error" {
    run -1 kerneltools-post-process
    assert_contains "$output" "no run in the current folder"
    run -2 kerneltools-post-process --jobs 0
}

@test "failed, partial and unfinished subtools are named" {
    make_run run '"subtools": [{"name": "turbostat", "status": "partial", "message": "ended early"},
        {"name": "perf", "status": "failed", "message": "no such event"},
        {"name": "trace-cmd", "status": "running"}]'
    run -3 kerneltools-post-process --metrics-only run
    assert_contains "$output" "turbostat is marked partial: ended early"
    assert_contains "$output" "perf is marked failed: no such event"
    assert_contains "$output" "trace-cmd is marked running"
    xz -t "run/postprocess/$CSV"
}

@test "a run with nothing to convert is fine, unless all of it failed" {
    make_run run '"subtools": [{"name": "sysfs-trace", "status": "ok"}]'
    rm run/turbostat-stdout.txt
    run -0 kerneltools-post-process run
    assert_contains "$output" "nothing to convert"
    sed -i 's/"ok"/"failed"/' run/kerneltools-run.json
    run -1 kerneltools-post-process run
    rm run/kerneltools-run.json
    echo "role client does not collect" >run/kerneltools-start-stderrout.txt
    convert 0 run
    assert_equal "$output" "[]"
}

@test "a damaged manifest costs no metrics, and a newer one is refused" {
    make_run run
    echo '{"format-version": 1, "subt' >run/kerneltools-run.json
    convert 3 run
    assert_values cpu-busy-pct system "0.5 0.25 0.25"
    echo '{"format-version": 999}' >run/kerneltools-run.json
    run -1 kerneltools-post-process run
    assert_contains "$output" 999
}

@test "a lone profile gives a flame graph" {
    echo "bench;main;work 7" >stacks.txt
    kerneltools-post-process stacks.txt
    assert_equal "$(cat postprocess/profile.folded)" "bench;main;work 7"
    [[ -s postprocess/flamegraph.svg ]]
}

@test "the number of threads never changes a result" {
    "$PROGRAMS/turbostat_log" 8 400 | xz -0 >log
    local jobs
    for jobs in 1 2 7; do
        kerneltools-post-process --metrics-only --jobs "$jobs" --output-dir "out$jobs" log
        diff -r out1 "out$jobs"
    done
}

@test "--json of a long log is the same whether or not samples wait on disk" {
    "$PROGRAMS/turbostat_log" 8 1200 >log
    kerneltools-post-process --json log >spilled.json
    TMPDIR=/nonexistent kerneltools-post-process --json log >held.json 2>messages
    assert_contains "$(cat messages)" "keeping all samples in memory"
    cmp spilled.json held.json
}

@test "archives of a run, in any compression and under any name" {
    make_run run
    kerneltools-post-process --metrics-only --output-dir expected run
    local compress
    for compress in cat xz gzip zstd bzip2; do
        tar -c run | "$compress" >archive
        kerneltools-post-process --metrics-only --output-dir "$compress" archive
        diff -r expected "$compress"
    done
    tar -C run -cz . | kerneltools-post-process --metrics-only -
    diff -r expected postprocess
}

@test "archives of trees, within trees and within archives" {
    make_run hosts/a
    make_run hosts/b
    ln -f hosts/{a,b}/turbostat-stdout.txt
    mkdir tree
    tar -czf inner.tgz hosts
    tar -cJf tree/outer.tar.xz inner.tgz
    echo "not an archive" >tree/broken.tar
    run -3 kerneltools-post-process --metrics-only tree
    assert_contains "$output" "tree/broken.tar is not a tar archive"
    cmp postprocess/outer/inner/hosts/{a,b}/"$CSV"
    assert_equal "$(ls -A postprocess)" outer
}

@test "a cut archive keeps its whole runs" {
    make_run a
    make_run b
    "$PROGRAMS/turbostat_log" 2 100 >b/turbostat-stdout.txt
    tar -c a b | head -c 30000 >cut.tar
    run -3 kerneltools-post-process --metrics-only cut.tar
    assert_contains "$output" "cut.tar is cut or damaged"
    xz -t "postprocess/a/$CSV"
}

@test "no member of an archive is written, or read, outside the output folder" {
    make_run run
    make_run outside
    mkdir linked
    echo planted >payload
    ln -s "$PWD/outside" absolute
    ln -s ../../../outside relative
    ln -s ../../../../outside/turbostat-stdout.txt linked/turbostat-stdout.txt
    tar -cf archive.tar run linked absolute relative
    local name
    for name in ../../../outside/a "$PWD/outside/b" absolute/c relative/d; do
        tar -rPf archive.tar --transform "s|payload|$name|" payload
    done
    run -3 kerneltools-post-process --metrics-only --output-dir out archive.tar
    assert_contains "$output" "leads out of the archive"
    assert_equal "$(files_in outside)" ./turbostat-stdout.txt
    assert_equal "$(files_in out)" "./$CSV ./metric-data-turbostat.json.xz ./post-process-data.json"
}

@test "links that stay inside an archive work" {
    make_run tree/run
    mkdir tree/logs
    mv tree/run/turbostat-stdout.txt tree/logs/real
    ln -s logs tree/alias
    ln -s ../alias/real tree/run/turbostat-stdout.txt
    tar -cf archive.tar tree/run tree/alias tree/logs
    convert 0 archive.tar
    assert_values cpu-busy-pct system "0.5 0.25 0.25"
}

@test "archives past the nesting or expansion limit are refused at once" {
    make_run run
    tar -cf 0.tar run
    local depth
    for depth in 1 2 3 4; do tar -cf "$depth.tar" "$((depth - 1)).tar"; done
    convert 0 3.tar
    run -1 kerneltools-post-process 4.tar
    assert_contains "$output" "nested more than 4 deep"

    truncate -s 20G run/perf.data
    tar -cSf sparse.tar run
    run -1 bash -c 'ulimit -f 1000; exec kerneltools-post-process sparse.tar'
    assert_contains "$output" "expands past the limit"
    [[ ! -e postprocess ]]
}

@test "the report is written and its findings are printed, unless only metrics are wanted" {
    make_run run
    write_log run/turbostat-stdout.txt <<'END'
Time_Of_Day_Seconds CPU Busy% SMI
1700000010.000000 - 5.00 90
1700000010.000000 0 5.00 90
Time_Of_Day_Seconds CPU Busy% SMI
1700000020.000000 - 5.00 90
1700000020.000000 0 5.00 90
Time_Of_Day_Seconds CPU Busy% SMI
1700000030.000000 - 5.00 90
1700000030.000000 0 5.00 90 1
END
    run -3 kerneltools-post-process --metrics-only run
    [[ ! -e run/postprocess/report.html ]]
    run -3 kerneltools-post-process run
    assert_contains "$(grep finding: <<<"$output")" SMI
    assert_equal "$(grep -c misaligned <<<"$output")" 1
    assert_contains "$output" "report: run/postprocess/report.html"
    grep -qi '<html' run/postprocess/report.html
}
