/* Getting from options to recording collectors, in the supervisor. */
#pragma once

#include "collect/lifecycle.h"
#include "collect/session.h"

/* Claims the run's folder and starts the subtools. Unless that gives STATUS_FAILED, the run is
 * left running and unlocked. Messages go on being copied to start's log. */
enum status launch(struct session *session, const struct start_request *request);
