/* The parts of the manifest that describe the machine; docs/files.md lists the fields. What
 * cannot be read is left out. */
#pragma once

#include <jansson.h>

json_t *host_describe(void);
json_t *host_read_topology(void);

/* One element of `clocks`. */
json_t *host_read_clocks(const char *at);
