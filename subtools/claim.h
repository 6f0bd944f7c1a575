/* Gives one run at a time the right to change something that the whole machine shares. A second
 * run would otherwise spoil the first one's data, and save its changes as the state to restore.
 *
 * While the supervisor lives it holds a lock, which other containers see too. A file in /run
 * names the owner's folder, and keeps the claim standing until that run is stopped. */
#pragma once

#include "collect/subtool.h"

struct claim {
    const char *name; /* of the file in /run, and of the undo kind that calls claim_release() */
    const char *what; /* for messages */
    int lock;         /* -1 to begin with */
};

/* Whether the claim could be taken; if not, logs who has it. `lock_path` is a file or folder that
 * stands for the thing claimed. */
bool claim_is_free(const struct subtool_run *run, const struct claim *claim, const char *lock_path);

/* Journals and takes the claim, unless this run has it already. False after logging. */
bool claim_take(struct subtool_run *run, struct claim *claim, const char *lock_path);

/* True if another run has taken over, so that the thing is no longer ours to put back. */
bool claim_is_lost(const struct claim *claim);

void claim_release(struct claim *claim);
