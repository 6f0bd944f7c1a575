/* cpustat in turbostat's place. */
#pragma once

#include "collect/subtool.h"

bool fallback_is_allowed(const struct subtool_run *run);
/* For a turbostat that does not work, as `reason` says: chooses cpustat, or logs the remedy. */
enum status fallback_after(struct subtool_run *run, const char *reason);
/* Chooses cpustat, and checks it. */
enum status fallback_choose(struct subtool_run *run);
/* Calls one of cpustat's hooks. When that subtool is selected too, it alone writes the log. */
enum status fallback_call(struct subtool_run *run, enum status (*hook)(struct subtool_run *));
