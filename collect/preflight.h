/* What is looked at before anything is changed, by start and by --check alike. */
#pragma once

#include "collect/lifecycle.h"
#include "collect/session.h"

/* Gives the session a new manifest, in memory, and the selected subtools. */
void preflight_prepare(struct session *session, const struct start_request *request);

/* Whether /proc and the current folder's disk allow a run; logs why not. */
bool preflight_machine(const struct options *options);

/* Calls every `check`, marking the subtools that fail. */
void preflight_subtools(struct session *session);
