/* The perf subtool's files in the run's folder. */
#pragma once

#include "runs/file_names.h"

#define PERF_REPORT_FILE "perf-report.txt"

/* These last only as long as the recording. */
#define PERF_CONTROL_FIFO "perf-control.fifo"
#define PERF_ACK_FIFO "perf-ack.fifo"
