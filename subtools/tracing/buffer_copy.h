/* Copies sysfs-trace's buffers into the run's folder, compressing on the way. Reading leaves them
 * as they are, so it can be done again. */
#pragma once

#include "collect/subtool.h"

/* Stops the top-level buffer, and the instances that the setup commands made, from recording. */
void buffer_pause(const struct subtool_run *run, const char *folder);

/* STATUS_FAILED unless every copy is on disk; STATUS_PARTIAL if the buffers lost many events. */
enum status buffer_copy(struct subtool_run *run, const char *folder);
