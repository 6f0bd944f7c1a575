#include "subtools/tracing/stats.h"

#include <inttypes.h>
#include <sched.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "subtools/tracing/setting_text.h"
#include "subtools/tracing/tracefs.h"

#define CLOCK_TRIES 5

static void add_counts(struct trace_stats *stats, uint64_t kept, uint64_t lost)
{
    stats->kept += kept;
    stats->lost += lost;
    double overfilled = kept ? ((double)kept + (double)lost) / (double)kept : 1;
    if (overfilled > stats->most_overfilled)
        stats->most_overfilled = overfilled;
}

void stats_add_text(struct trace_stats *stats, const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    uint64_t kept = 0, lost = 0, count;
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *key = text_trim(strsep(&line, ":"));
        if (!line || !text_to_uint(line, &count))
            continue;
        if (text_equal(key, "CPU")) {
            add_counts(stats, kept, lost);
            kept = lost = 0;
        } else if (text_equal(key, "entries") || text_equal(key, "read events")) {
            kept += count;
            stats->measured = true;
        } else if (text_ends_with(key, "overrun") || text_equal(key, "dropped events")) {
            lost += count;
        }
    }
    add_counts(stats, kept, lost);
}

static char *read_cpu_stats(const char *folder, int cpu)
{
    AUTO_FREE char *name = xasprintf("per_cpu/cpu%d/stats", cpu);
    return tracefs_get(folder, name);
}

void stats_add_cpu(struct trace_stats *stats, const char *folder, int cpu)
{
    AUTO_FREE char *text = read_cpu_stats(folder, cpu);
    if (text)
        stats_add_text(stats, text);
}

enum status stats_report(struct subtool_run *run, const struct trace_stats *stats,
                         const char *remedy)
{
    if (!stats->measured)
        return STATUS_OK;
    json_object_set_new(run->details, "events", json_integer((json_int_t)stats->kept));
    json_object_set_new(run->details, "lost-events", json_integer((json_int_t)stats->lost));
    if (!stats->lost)
        return STATUS_OK;
    uint64_t all = stats->kept + stats->lost;
    double percent = 100 * (double)stats->lost / (double)all;
    subtool_note(run, "lost %" PRIu64 " of %" PRIu64 " events (%.2f%%) to buffer overruns; %s",
                 stats->lost, all, percent, remedy);
    return percent > 1 ? STATUS_PARTIAL : STATUS_OK;
}

/* The clock reads as seconds and microseconds, or as a bare count if it does not tell time. */
static json_t *read_clock_pair(const char *folder, int64_t *uncertainty)
{
    int64_t before = clock_ns(CLOCK_REALTIME);
    AUTO_FREE char *text = read_cpu_stats(folder, sched_getcpu());
    *uncertainty = (clock_ns(CLOCK_REALTIME) - before) / 2;

    const char *now = text ? strstr(text, "now ts:") : NULL;
    if (!now)
        return NULL;
    char *end;
    json_int_t reading = strtoll(now + strlen("now ts:"), &end, 10);
    bool tells_time = *end == '.';
    if (tells_time)
        reading = reading * NS_PER_SECOND + strtoll(end + 1, NULL, 10) * 1000;
    return json_pack("{sI sI}", tells_time ? "trace-ns" : "trace-count", reading, "realtime-ns",
                     (json_int_t)before + *uncertainty);
}

static bool has_moment(const json_t *pairs, const json_t *moment)
{
    for (size_t i = 0; i < json_array_size(pairs); i++)
        if (json_equal(json_object_get(json_array_get(pairs, i), "at"), moment))
            return true;
    return false;
}

void stats_record_clock(struct subtool_run *run, const char *folder, const char *moment)
{
    json_auto_t *at = json_string(moment);
    AUTO_FREE char *clocks = tracefs_get(folder, "trace_clock");
    if (!clocks || has_moment(json_object_get(run->details, "clocks"), at))
        return;

    json_auto_t *best = NULL;
    int64_t least = INT64_MAX, uncertainty;
    for (int i = 0; i < CLOCK_TRIES; i++) {
        json_auto_t *pair = read_clock_pair(folder, &uncertainty);
        if (pair && uncertainty < least) {
            json_decref(best);
            best = json_incref(pair);
            least = uncertainty;
        }
    }
    if (!best)
        return;
    AUTO_FREE char *clock = setting_value(clocks);
    json_object_set_new(run->details, "clock", json_string(clock));
    if (!json_is_array(json_object_get(run->details, "clocks")))
        json_object_set_new(run->details, "clocks", json_array());
    json_object_set(best, "at", at);
    json_array_append(json_object_get(run->details, "clocks"), best);
}
