/* What the kernel's per-CPU buffer statistics tell: events kept and lost, and the time. */
#pragma once

#include "collect/subtool.h"

struct trace_stats {
    bool measured;
    uint64_t kept, lost;
    double most_overfilled; /* on the worst CPU: all its events over those that were kept */
};

/* Adds the text of per_cpu/cpuN/stats, or of several as `trace-cmd report --stat` joins them. */
void stats_add_text(struct trace_stats *stats, const char *text);

/* Adds one CPU of a buffer's folder. */
void stats_add_cpu(struct trace_stats *stats, const char *folder, int cpu);

/* Puts the counts in the details and reports any loss, with the remedy; over 1% is partial. */
enum status stats_report(struct subtool_run *run, const struct trace_stats *stats,
                         const char *remedy);

/* Adds to the details the buffer's clock, and a reading of it paired with the wall time. Only the
 * first reading for each `moment` counts. */
void stats_record_clock(struct subtool_run *run, const char *folder, const char *moment);
