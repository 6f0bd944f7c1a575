/* How collection ends, whether stop or the supervisor ends it. The caller holds LOCK_MANIFEST.
 * The supervisor reaps only under that lock, so the holder can still read how a child ended. */
#pragma once

#include "collect/session.h"

/* Records the children that have ended, and says whether there were any. `just_now` is for the
 * supervisor, which learns of a death as it happens. Does not save. */
bool ending_note_exits(struct session *session, bool just_now);

/* Halts the subtools and ends every child: SIGINT to all collectors at once, then to the
 * helpers, escalating for those that make no progress. `cause` becomes the manifest's
 * `ended-by`. Carries on where an interrupted call left off. */
void ending_end_collection(struct session *session, const char *cause);

/* Adds to the message of every subtool that has not failed. */
void ending_mark_all(struct session *session, enum status status, const char *message);
