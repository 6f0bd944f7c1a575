/* What processes do besides running: PERF_RECORD_MMAP2 for executable mappings, COMM, FORK and
 * EXIT. To follow them, call sideband_open(), then sideband_describe_running(), then
 * event_rings_wait() and event_rings_drain() in turn. */
#pragma once

#include "subtools/counters/rings.h"

/* A feed that takes no samples and wakes for every record, from every CPU whatever the
 * target's are. Its MMAP2 records carry device and inode, never a build id. NULL with errno. */
struct event_rings *sideband_open(const struct target *target);

/* Makes up, from /proc, the FORK, COMM and MMAP2 records of the target's processes as they are
 * now. MMAP2 records carry device and inode, with generation 0. */
void sideband_describe_running(const struct target *target, record_handler *handle, void *context);

/* Makes an event deliver these records too. */
void sideband_request(struct perf_event_attr *attr);

/* An event that counts nothing, and that any user may open on a process of their own. */
struct perf_event_attr sideband_dummy_event(void);
