/* The real turbostat, or cpustat in its place where it cannot run. */
#pragma once

#include "collect/subtool.h"

extern const struct subtool turbostat_subtool;
