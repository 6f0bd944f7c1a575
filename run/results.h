/* What kerneltools-run does with a stopped run. */
#pragma once

#include "lib/status.h"

/* Post-processes the folder, then prints its top functions and where the results are. */
enum status results_present(const char *folder);
