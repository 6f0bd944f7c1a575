/* Kills processes that are on no record, finding them in /proc. Nothing here logs. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Kills what is left of the group that such a process led in that session, and waits a moment
 * for it to go. Safe when the leader is long gone. */
void sweep_group(pid_t leader, uint64_t start_ticks, pid_t session);

/* Kills and reaps every child of the caller, and those it inherits from them. */
void sweep_children(void);
