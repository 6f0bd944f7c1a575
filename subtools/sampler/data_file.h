/* Writes a perf.data of one event. The file is whole between any two system calls, so killing
 * the writer loses only what was not yet flushed. The first error is logged and sticks. */
#pragma once

#include <perf/event.h>
#include <stdbool.h>

struct data_file;

/* NULL after logging. */
struct data_file *data_file_create(const char *path, const struct perf_event_attr *attr,
                                   const char *event_name);

void data_file_add(struct data_file *file, const void *records, size_t size);

/* Tells readers that every ring has been drained once more, and flushes. False on error. */
bool data_file_end_round(struct data_file *file);

/* Ends a round and frees the file. False if anything failed. */
bool data_file_close(struct data_file *file);
