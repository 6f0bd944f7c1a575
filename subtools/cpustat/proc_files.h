/* Parsers for the per-CPU numbers in /proc. They skip what they do not understand. */
#pragma once

#include "lib/cpuset.h"
#include "subtools/cpustat/busy.h"

/* Each fills an array, by CPU number, of `cpu_limit` items, and sets `found` to the CPUs seen. */

void proc_parse_stat(const char *text, struct cpu_ticks *ticks, int cpu_limit,
                     struct cpuset *found);

/* Adds `ran` from cpuacct.usage_percpu: nanoseconds for each possible CPU. */
void proc_parse_run_times(const char *text, const struct cpuset *possible, struct cpu_ticks *ticks,
                          int cpu_limit);

/* The kernel's counts wrap at 32 bits, and so do these sums. */
void proc_parse_interrupts(const char *text, uint32_t *sums, int cpu_limit, struct cpuset *found);
