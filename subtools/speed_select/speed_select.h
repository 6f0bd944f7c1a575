/* The subtool that records and changes Intel Speed Select. docs/speed-select.md describes it. */
#pragma once

#include "collect/subtool.h"

extern const struct subtool speed_select_subtool;
