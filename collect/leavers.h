/* Sees children off: all at once, and with patience for those that make progress. */
#pragma once

#include "collect/session.h"

/* Signals every child of that role, escalating if need be, and returns when they have ended. */
void leavers_end(struct session *session, const char *role);
