/* The built-in stand-in for turbostat. Its hooks also serve another subtool that falls back to
 * it: they use neither the subtool's name nor `run->state`. */
#pragma once

#include "collect/subtool.h"
#include "runs/file_names.h"

#define CPUSTAT_STDERR_FILE "cpustat-stderr.txt"

extern const struct subtool cpustat_subtool;
