/* The undo journal: the manifest's `undo` array, which subtool_journal() adds to. */
#pragma once

#include "collect/session.h"

/* Undoes one subtool's changes, or with NULL everyone's, newest first. A change that cannot be
 * undone stays in the journal for the next stop, and makes its subtool partial. That subtool's
 * older changes are undone all the same, and stay too, so that the next try ends with them. */
void journal_undo(struct session *session, const struct subtool_run *only);

bool journal_has_changes(const struct subtool_run *run);
