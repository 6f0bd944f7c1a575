/* Writes metrics as crucible indexes them: metric-data-SOURCE.json.xz and .csv.xz for each
 * source, and post-process-data.json, which lists those. Equal neighbours become one line. */
#pragma once

#include <stddef.h>

#include "lib/status.h"
#include "metrics/metric.h"

#define CRUCIBLE_INDEX_FILE "post-process-data.json"

/* Borrows the name of the folder, which must exist. `threads` compress; 0 is every CPU. */
struct metric_sink *crucible_sink_new(const char *folder, unsigned threads);

/* Puts the files in place and frees the sink. Nothing is written when there was no series. */
enum status crucible_sink_finish(struct metric_sink *sink, size_t *series_count);
