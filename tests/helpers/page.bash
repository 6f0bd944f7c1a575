# Small runs for the report page, written to show one thing each.

PAGE_START=1790000000

# write_log FOLDER CPUS INTERVALS [COLUMN=EXPRESSION...]: a log of one-second intervals on two
# packages. The awk expressions may use cpu and t, which counts intervals from 0.
write_log() {
    local folder=$1 cpus=$2 intervals=$3 header='' cells='' column
    for column in "${@:4}"; do
        header+="\t${column%%=*}"
        cells+=", (${column#*=})"
    done
    mkdir -p "$folder"
    awk -v OFS='\t' -v start="$PAGE_START" "BEGIN {
        for (t = 0; t < $intervals; t++) {
            print \"Time_Of_Day_Seconds\tPackage\tCore\tCPU$header\"
            cpu = 0
            print start + t + 1 \".000000\", \"-\", \"-\", \"-\" $cells
            for (cpu = 0; cpu < $cpus; cpu++)
                print start + t + 1 \".000000\", int(2 * cpu / $cpus), cpu, cpu $cells
        }
    }" >"$folder/${LOG_NAME:-turbostat}-stdout.txt"
}

# write_manifest FOLDER [JQ_FILTER]: that of a ten-second run, changed by the filter.
write_manifest() {
    mkdir -p "$1"
    jq -n --argjson start "$PAGE_START" --arg name "${1##*/}" '{
        "format-version": 1, state: "stopped", "begin-ms": ($start * 1000),
        "end-ms": ($start * 1000 + 10000), host: {name: $name}, options: {interval: 1}, subtools: []
    } | '"${2:-.}" >"$1/kerneltools-run.json"
}

# samples COUNT FROM_SECOND TO_SECOND CPU COMMAND FUNCTION [OBJECT]: as `perf script` prints them.
samples() {
    COMMAND=$5 FUNCTION=$6 OBJECT=${7:-/bin/app} awk -v count="$1" -v from="$2" -v to="$3" \
        -v cpu="$4" -v start="${SAMPLES_START:-$PAGE_START}" 'BEGIN {
        for (i = 0; i < count; i++)
            printf "%s 7/7 [%03d] %.6f: 10000000 cpu-clock: \n\t 401000 %s (%s)\n" \
                   "\t 402000 main (/bin/app)\n\n", ENVIRON["COMMAND"], cpu,
                   start + from + (to - from) * (i + 0.5) / count, ENVIRON["FUNCTION"],
                   ENVIRON["OBJECT"]
    }'
}

# Makes a folder's profile from samples on standard input.
write_profile() { # FOLDER
    [[ -e $1/kerneltools-run.json ]] || write_manifest "$1"
    "$UNIT/make_run" "$1"
}

# Prints the JSON of a page's report.
page_data() { # PAGE
    sed -n 's/.*id="report-data">\([^<]*\)<.*/\1/p' "$1" | python3 -c '
import base64, sys, zlib
sys.stdout.buffer.write(zlib.decompress(base64.b64decode(sys.stdin.read())).split(b"\0")[0])'
}
