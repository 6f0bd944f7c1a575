/* The perf-stat subtool: counts events on each CPU, or in some processes, every interval. */
#pragma once

#include "collect/subtool.h"

extern const struct subtool perf_stat_subtool;
