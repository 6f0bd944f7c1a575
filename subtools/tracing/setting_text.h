/* The tracer shows many settings in another form than it accepts them. These turn one into the
 * other. They log nothing, and the caller frees what they return. */
#pragma once

#include "lib/strlist.h"

/* One value: "7 (expanded: 1408)" gives 1408, and "[local] global" gives local. */
NEVER_NULL char *setting_value(const char *shown);

/* Adds the entries of a list, one a line, without comments and words for "nothing". An entry
 * such as "stacktrace:count=3 if pid == 1" or "ext4_sync_fs [ext4]" becomes what would add it. */
void setting_entries(const char *shown, struct strlist *entries);

/* An event's filter, or "0" for none; one that the kernel could not parse is none. */
NEVER_NULL char *setting_filter(const char *shown);

/* What removes the entry of a probe or synthetic event. */
NEVER_NULL char *setting_dynamic_event_removal(const char *entry);

/* What removes the entry of a trigger, on an event or on a function. */
NEVER_NULL char *setting_trigger_removal(const char *entry);
