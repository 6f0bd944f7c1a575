/* The perf subtool: a sampled profile from `perf record` or the built-in sampler. */
#pragma once

#include "collect/subtool.h"

extern const struct subtool perf_subtool;
