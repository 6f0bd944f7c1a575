/* What stop makes of trace-cmd's recording. */
#pragma once

#include "collect/subtool.h"

#define TRACE_REPORT_FILE "trace-cmd-report.txt.xz"

/* A trace-cmd that was killed leaves one raw file per CPU, and the latest events in the kernel.
 * Joins those into `data_file`; where that fails, the raw files are kept. Does nothing if there
 * are none. `instance` is the buffer it recorded, or NULL for the top level. */
void trace_dat_recover(struct subtool_run *run, const char *data_file, const char *instance);

/* Writes the text report and accounts for lost events. */
enum status trace_dat_report(struct subtool_run *run, const char *data_file);
