/* Borrows the kernel's tracer for a run and gives it back as it was. Both tracing subtools do so
 * through these calls, and list TRACER_UNDO_KINDS among their undo kinds. */
#pragma once

#include "subtools/tracing/tracefs.h"

#define TRACER_CLAIM_UNDO "tracer-claim"
#define TRACER_SETTINGS_UNDO "tracer-settings"

/* clang-format off */
#define TRACER_UNDO_KINDS                                                                          \
    {TRACER_CLAIM_UNDO, tracer_undo_claim, false},                                                 \
    {TRACER_SETTINGS_UNDO, tracer_undo_settings, false},                                           \
    {TRACEFS_MOUNT_UNDO, tracefs_undo_mount, false}
/* clang-format on */

/* Whether no other run has the tracer; logs if one has. */
bool tracer_is_free(const struct subtool_run *run, const struct tracefs *tracefs);

/* Claims the tracer, journals its settings and mounts the folders that users' commands name.
 * Returns the settings, which the caller releases; NULL after logging. */
json_t *tracer_borrow(struct subtool_run *run, const struct tracefs *tracefs);

/* Once setting up is over: notes in the details which instances and probes are this run's. */
void tracer_note_created(struct subtool_run *run, const char *folder, const json_t *settings);

/* The names of the instances so noted, or NULL. */
const json_t *tracer_created_instances(const struct subtool_run *run);

/* False after a reboot, once it is restored, and once another run has taken it over. */
bool tracer_is_ours(const struct subtool_run *run);

/* Records, durably, whether the buffers hold events that sysfs-trace has yet to copy. While they
 * do, nothing is undone: most of the settings empty the buffer when they are written. */
bool tracer_set_uncopied(struct subtool_run *run, bool uncopied);
bool tracer_has_uncopied(const struct subtool_run *run);

enum status tracer_undo_claim(struct subtool_run *run, const json_t *saved);
enum status tracer_undo_settings(struct subtool_run *run, const json_t *saved);
