#!/usr/bin/env bats
# The readers of `perf script` text and folded stacks. tests/unit/text_input.c has the notation.
# shellcheck disable=SC2154 # bats sets stderr

load helpers/common

setup() {
    enter_scratch
}

read_text() { # PRINTF-FORMAT
    # shellcheck disable=SC2059 # the escapes are the point
    printf "$1" >input
    run --separate-stderr "$UNIT/text_input" input
}

reads_as() { # PRINTF-FORMAT SAMPLE...
    read_text "$1"
    shift
    assert_equal "$(sed '$d' <<<"$output")" "$(printf '%s\n' "$@")"
    assert_equal "$status $stderr" "0 "
}

FRAME='\t            116f hot+0x16 (/bin/w)\n'
HEAD='w   123 [001]    10.000001:       1000 cycles:P: \n'
SAMPLE='w|123|123|1|10000001000|1000|1|cycles:P@0'

@test "perf script: headers of several versions and field lists" {
    reads_as "$HEAD$FRAME\n" "$SAMPLE|hot</bin/w>"
    assert_equal "${lines[1]}" "time=1 wall=0 cpu=1 pid=1 lost=0"
    reads_as "java 25607 4794564.109216: cycles: \n$FRAME" \
        'java|25607|25607|-1|4794564109216000|0|1|cycles@0|hot</bin/w>'
    reads_as "w    1234/1235    [003] U     5.000000007:   7 cpu_core/cycles/u: \n$FRAME" \
        'w|1234|1235|3|5000000007|7|1|cpu_core/cycles/u@0|hot</bin/w>'
    reads_as ":-1    -1 [-01]     5.000000: cycles: \n$FRAME" \
        ':-1|-1|-1|-1|5000000000|0|1|cycles@0|hot</bin/w>'
    reads_as "w     250000 cycles: \n$FRAME" 'w|-1|-1|-1|0|250000|1|cycles@0|hot</bin/w>'
    reads_as "pool 1    77 cycles: \n$FRAME" 'pool 1|77|77|-1|0|0|1|cycles@0|hot</bin/w>'
    reads_as "pool 1 \n$FRAME\ndd \n$FRAME" 'pool 1|-1|-1|-1|0|0|1|samples@0|hot</bin/w>' \
        'dd|-1|-1|-1|0|0|1|samples@0|hot</bin/w>'
}

@test "perf script: samples without stacks, and with trace text or registers" {
    local head='              dd   123 [001]    10.000001:       1000 cycles:P: '
    reads_as "$head           401136 main+0x5 (/bin/dd) ABI:2    AX:0x1\n" \
        "dd${SAMPLE#w}|main</bin/dd>"
    reads_as "$head to=add  ffffffff81000010 schedule+0x5 ([kernel.kallsyms])\n$head pid=1\n" \
        "dd${SAMPLE#w}|schedule<[kernel.kallsyms]>k" "dd${SAMPLE#w}|[unknown]<>?"
    reads_as 'dd 123 [001] 10.000001: 1000 cycles:P: 401136 main (/bin/dd)\n' \
        "dd${SAMPLE#w}|main</bin/dd>"
}

@test "perf script: commands that look like fields" {
    local comm
    for comm in 'a 12 [3] b:' 'V8 Worker 7' 1234 '1.5: x:' '# x' 'a;b' '[000]' x '7 1.000000: e:'; do
        reads_as "$comm${HEAD#w}$FRAME" "$comm${SAMPLE#w}|hot</bin/w>"
    done
}

@test "perf script: symbols and objects with blanks and parentheses" {
    reads_as "$HEAD$(printf '\\t%16s %s\\n' \
        1 'std::function<void (int)>::operator()(int) const+0x1f (/opt/my app (v2)/a (deleted))' \
        2 'f 1 [000] 1.000000: e: (/opt/smile:)/b)' \
        3 'JS:*f /a.js:1:2 (/tmp/perf-9.map)' \
        4 'inner+0x1 (inlined)' 4 'outer+0x1 (/bin/w+0x1004)' \
        5 '[unknown] (/lib/libz.so.1)' \
        ffffffffc0001000 'xmit ([ice])' ffffffffffffffff '[unknown] ([unknown])')" \
        "$SAMPLE$(printf '|%s' \
            'std::function<void (int)>::operator()(int) const</opt/my app (v2)/a (deleted)>' \
            'f 1 [000] 1.000000: e:</opt/smile:)/b>' 'JS:*f /a.js:1:2</tmp/perf-9.map>j' \
            'inner</bin/w>' 'outer</bin/w>' '[libz.so.1]</lib/libz.so.1>?' 'xmit<[ice]>k' \
            '[unknown]<>?')"
}

@test "perf script: wall-clock times, rates and lost samples" {
    reads_as "# event : name = cycles:P, , { sample_period, sample_freq } = 99, freq = 1
# reference time: 2023-11-14 22:13:20.000000 = 1700000000.000000 (TOD) = 9.000000000 (monotonic)
w   123 [001]    10.000000: PERF_RECORD_LOST lost 41\n$HEAD$FRAME" \
        'w|123|123|1|1700000001000001000|1000|1|cycles:P@99|hot</bin/w>'
    assert_equal "${lines[1]}" "time=1 wall=1 cpu=1 pid=1 lost=41"
    TZ=UTC-2 reads_as "w   123 2023-11-15 00:13:20.500000    10.000001: cycles: \n$FRAME" \
        'w|123|123|-1|1700000000500000000|0|1|cycles@0|hot</bin/w>'
}

@test "perf script: pasted text reads as the original does" {
    local text="$HEAD$FRAME$FRAME\n$HEAD$FRAME" change
    read_text "$text"
    local clean=$output
    for change in 's/$/\r/' 's/^/    /' 's/^/\t/' 's/\t/        /' 's/^[ \t]*//' 's/  */ /g' G '/^$/d'; do
        assert_equal "$(sed "$change" input | "$UNIT/text_input" 2>&1)" "$clean"
    done
    assert_equal "$(iconv -t UTF-16 input | "$UNIT/text_input" 2>&1)" "$clean"
    read_text "\$ perf script\n$text"
    assert_equal "$output" "$clean"
    assert_contains "$stderr" "line 1 is skipped"
}

@test "perf script: damage loses only the samples it touches" {
    read_text "$FRAME\n$HEAD$FRAME\ngarbled\n$FRAME\n$HEAD$FRAME\t            116f ho"
    assert_equal "$status ${#lines[@]} ${lines[0]}" "3 2 $SAMPLE|hot</bin/w>"
    assert_contains "$stderr" "line 1 is skipped: the text begins in the middle of a stack"
    assert_contains "$stderr" "line 7 is skipped: a frame without its sample"
    assert_contains "$stderr" "line 9 is skipped: the text is cut short"
}

@test "perf script: every field list of the real perf gives the same leaves" {
    require_perf
    local graph fields expected
    for graph in -g --sample-cpu; do
        perf record -q -N -B --no-bpf-event $graph -e cpu-clock -F 999 -k mono --sample-cpu -o data \
            -- dd if=/dev/urandom of=/dev/null bs=1M count=10 status=none
        expected=$(perf script -i data -G -F ip,sym | awk '{ print $2 }' | grep -vF '[unknown]')
        [[ -n $expected ]]
        for fields in +pid +misc,+tod -period -event -time -comm -tid -dso comm,ip,sym ip,sym,dso \
            comm,pid,ip,sym,dso comm,period,ip,sym; do
            perf script -i data -F "$fields" --header >text
            run --separate-stderr "$UNIT/text_input" text
            assert_equal "$fields $status $stderr" "$fields 0 "
            assert_equal "$fields $(cut -s -d '|' -f 9 <<<"$output" | sed '/?$/d; s/<.*//')" \
                "$fields $expected"
            [[ $fields == -comm || $fields == ip* || ${lines[-2]} == 'dd|'* ]]
        done
    done
}

@test "folded: names, annotations and counts" {
    reads_as '# made by hand\nmy app;main;f(int, char) 2;read_[k] 12\r\n\n  a;[libz.so];j_[j]\t3\nb;c 0\nsolo 1' \
        'my app|-1|-1|-1|0|0|12|samples@0|read<>k|f(int, char) 2<>|main<>' \
        'a|-1|-1|-1|0|0|3|samples@0|j<>j|[libz.so]<[libz.so]>?' \
        'solo|-1|-1|-1|0|0|1|samples@0|solo<>'
}

@test "folded: bad lines are named and the rest is kept" {
    read_text 'a;b 1\na;b -4\na;b 1,234\na;c 2.6\na;b 99999999999999999999\na;b'
    assert_equal "$status $(cut -s -d '|' -f 7 <<<"$output" | xargs)" "3 1 3"
    assert_contains "$stderr" "line 2 is skipped: it does not end in a sample count"
    assert_contains "$stderr" "line 3 is skipped"
    assert_contains "$stderr" "line 4: counts are rounded"
    assert_contains "$stderr" "line 5 is skipped: the counts add up"
    assert_contains "$stderr" "line 6 is skipped: the text is cut short"
    read_text 'a;b 0\n'
    assert_equal "$status" 1
    assert_contains "$stderr" "has no samples"
}

@test "a stack may have 65536 frames and no more" {
    awk 'BEGIN { for (n = 65536; n <= 65537; n++) { printf "c"; for (i = 0; i < n; i++) printf ";f"; print " 1" } }' >input
    run --separate-stderr "$UNIT/text_input" input
    assert_equal "${#lines[@]}" 2
    assert_contains "$stderr" "line 2 is skipped: its stack has over 65536 frames"
}

@test "other texts are not taken for profiles" {
    local text
    for text in '' 'CPU\tBusy%%\tIRQ\n-\t1.5\t20\n0\t1.5\t20\n' 'hello, world\n' \
        '  bash-12  [001]  10.000001: sched_switch: prev_comm=bash\n'; do
        read_text "$text"
        assert_equal "$status" 2
    done
}
