/* Runs intel-speed-select. It exits 0 on most failures, so only what it prints counts. */
#pragma once

#include "collect/subtool.h"

#define SST_PROGRAM "intel-speed-select"

/* Runs it with the words of `arguments`, and returns all that it printed. */
NEVER_NULL char *sst_run(struct subtool_run *run, const char *arguments);

/* The same, parsed by sst_parse_output(). */
PRINTF_LIKE(2, 3) json_t *sst_query(struct subtool_run *run, const char *format, ...);

/* The same for each of the CPUs. */
json_t *sst_query_cpus(struct subtool_run *run, const struct cpuset *cpus, const char *arguments);

/* The lines of its output that explain a failure, as one line. */
NEVER_NULL char *sst_complaint(const char *output);
