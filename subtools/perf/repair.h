/* Makes the perf.data of a perf that died readable again. */
#pragma once

#include "collect/subtool.h"

/* Leaves a sound file alone. True when it was not sound, which has then been noted. */
bool repair_data_file(struct subtool_run *run, const char *path);
