/* perf-report.txt. */
#pragma once

#include "collect/subtool.h"

/* By `perf report`, or where that is not to be had, from the profile file. */
enum status report_write(struct subtool_run *run, const char *perf_data);
