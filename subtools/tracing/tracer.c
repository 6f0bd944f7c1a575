#include "subtools/tracing/tracer.h"

#include <string.h>

#include "lib/log.h"
#include "runs/manifest.h"
#include "subtools/claim.h"
#include "subtools/tracing/settings.h"
#include "subtools/tracing/tracing.h"

static struct claim claim = {TRACER_CLAIM_UNDO, "the kernel's top-level trace buffer", -1};

bool tracer_is_free(const struct subtool_run *run, const struct tracefs *tracefs)
{
    return claim_is_free(run, &claim, tracefs->path);
}

/* The buffer is a few pages until first used, and then grows to its nominal size; but before
 * Linux 6.7 it never grows if an instance is made first. */
static void expand_buffer(const char *folder, const json_t *settings)
{
    AUTO_FREE char *shown = tracefs_get(folder, "buffer_size_kb");
    const char *nominal = json_string_value(json_object_get(settings, "buffer_size_kb"));
    if (shown && nominal && strstr(shown, "expanded"))
        tracefs_set(folder, "buffer_size_kb", nominal);
}

json_t *tracer_borrow(struct subtool_run *run, const struct tracefs *tracefs)
{
    if (!claim_take(run, &claim, tracefs->path))
        return NULL;
    json_auto_t *settings = settings_save(tracefs->path);
    if (!subtool_journal(run, TRACER_SETTINGS_UNDO, json_incref(settings)) || !tracefs_mount(run))
        return NULL;
    expand_buffer(tracefs->path, settings);
    return json_incref(settings);
}

void tracer_note_created(struct subtool_run *run, const char *folder, const json_t *settings)
{
    json_object_set_new(run->details, "created", settings_created(folder, settings));
}

const json_t *tracer_created_instances(const struct subtool_run *run)
{
    return json_object_get(json_object_get(run->details, "created"), "instances");
}

bool tracer_is_ours(const struct subtool_run *run)
{
    return !subtool_rebooted(run) && !manifest_flag(run->details, "restored") &&
           !claim_is_lost(&claim);
}

bool tracer_set_uncopied(struct subtool_run *run, bool uncopied)
{
    json_object_set_new(run->details, "uncopied", json_boolean(uncopied));
    return subtool_save(run);
}

bool tracer_has_uncopied(const struct subtool_run *run)
{
    const json_t *details = run->details;
    if (run->subtool != &sysfs_trace_subtool)
        details =
            json_object_get(manifest_subtool(run->manifest, sysfs_trace_subtool.name), "details");
    return manifest_flag(details, "uncopied");
}

enum status tracer_undo_claim(struct subtool_run *run, const json_t *saved)
{
    (void)saved;
    if (tracer_has_uncopied(run)) {
        log_error("the tracer stays paused and claimed until its buffer is copied; mend the fault "
                  "above and run kerneltools-stop again");
        return STATUS_FAILED;
    }
    claim_release(&claim);
    return STATUS_OK;
}

enum status tracer_undo_settings(struct subtool_run *run, const json_t *saved)
{
    if (!tracer_is_ours(run))
        return STATUS_OK;
    if (tracer_has_uncopied(run)) {
        log_error("not restoring the tracer yet, since that would erase the uncopied trace");
        return STATUS_FAILED;
    }
    AUTO_TRACEFS struct tracefs tracefs = tracefs_open();
    if (!tracefs.path)
        return STATUS_FAILED;
    tracefs_set(tracefs.path, "tracing_on", "0");
    tracefs_set(tracefs.path, "trace", "");
    enum status status =
        settings_restore(tracefs.path, saved, json_object_get(run->details, "created"));
    json_object_set_new(run->details, "restored", json_boolean(status == STATUS_OK));
    return status;
}
