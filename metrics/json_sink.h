/* Prints metrics as one JSON array: [{"desc": ..., "names": ..., "samples": [[BEGIN, END, VALUE],
 * ...]}, ...]. Samples arrive by time and leave by series, so those of a long log wait in a
 * nameless temporary file. */
#pragma once

#include "lib/writer.h"
#include "metrics/metric.h"

/* Borrows the writer. */
struct metric_sink *json_sink_new(struct writer *output);

/* Prints the series so far and forgets them. They get a "run" member unless `run` is NULL. */
enum status json_sink_print(struct metric_sink *sink, const char *run);

/* Ends the array and frees the sink. */
void json_sink_finish(struct metric_sink *sink);
