/* The perf subtool's files in the run's folder. */
#pragma once

#define PERF_DATA_FILE "perf.data"
#define PERF_ARCHIVE_SUFFIX ".tar.bz2" /* after the name of the recording */
#define PERF_REPORT_FILE "perf-report.txt"
#define PERF_STDERR_FILE "perf-stderr.txt"

/* These last only as long as the recording. */
#define PERF_CONTROL_FIFO "perf-control.fifo"
#define PERF_ACK_FIFO "perf-ack.fifo"
