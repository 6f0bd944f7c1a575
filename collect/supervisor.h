/* The process that outlives start: the collectors' parent. lifecycle_start() forks it. */
#pragma once

#include <signal.h>

#include "collect/session.h"

#define SIGNAL_DISMISS SIGUSR1

/* Whether the recorded supervisor still runs. */
bool supervisor_is_alive(const struct session *session);

/* Says so, when the run is alive but not here: the folder is a copy of its own, or it is in
 * another pid namespace. Finishing it from here would lose data. */
bool supervisor_is_elsewhere(const struct session *session);

/* For stop, once the children have ended: has the supervisor reap them and exit. */
void supervisor_dismiss(const struct session *session);
