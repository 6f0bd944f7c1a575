/* The results of an earlier conversion, so that those it did not make again can be removed. */
#pragma once

#include "post-process/convert_run.h"

struct old_files {
    VEC(struct old_file) list;
};

struct old_files old_files_list(const char *folder, const struct convert_settings *settings);
/* Frees the list, first removing what has not been replaced if `remove_stale`. */
void old_files_release(struct old_files *old, bool remove_stale);
