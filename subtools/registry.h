/* Every subtool, in the order in which they start; ends in NULL. */
#pragma once

#include "collect/subtool.h"

extern const struct subtool *const subtool_registry[];
