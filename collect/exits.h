/* Puts on record how children ended. The caller holds LOCK_MANIFEST. The supervisor reaps only
 * under that lock, so the holder can still read how a child ended. */
#pragma once

#include "collect/process.h"
#include "collect/session.h"

/* Records the children that have ended, and says whether there were any. `just_now` is for the
 * supervisor, which learns of a death as it happens. Does not save. */
bool exits_note_all(struct session *session, bool just_now);
/* The same for one that has ended. */
void exits_note(struct session *session, const json_t *record, const struct process *process,
                bool just_now);
/* Warns of what happened to a child, and marks its subtool. */
void exits_blame(struct session *session, const json_t *record, const char *what_happened);
