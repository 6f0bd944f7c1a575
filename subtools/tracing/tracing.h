/* The two subtools that use the kernel's tracer. docs/tracing.md describes them. */
#pragma once

#include "collect/subtool.h"

extern const struct subtool trace_cmd_subtool, sysfs_trace_subtool;
