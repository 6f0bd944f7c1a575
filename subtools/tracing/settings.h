/* Saves the top-level tracer's settings and puts them back. Only what differs is written, and a
 * setting that the kernel lacks or hides is left alone. */
#pragma once

#include <jansson.h>

#include "lib/status.h"

/* {file: value, or array of entries}; an event's filter and triggers only if it has any. */
json_t *settings_save(const char *folder);

/* The instances and dynamic events that exist now and did not in `saved`, in the same form. */
json_t *settings_created(const char *folder, const json_t *saved);

/* Of the instances and dynamic events that are new, removes only those in `created`, since other
 * programs may have made the rest; with NULL, all. Logs what it could not put back. */
enum status settings_restore(const char *folder, const json_t *saved, const json_t *created);
