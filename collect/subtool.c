/* What subtool.h offers of the record. */

#include "collect/session.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "lib/text.h"
#include "runs/manifest.h"

bool subtool_save(struct subtool_run *run)
{
    session_take_details(run);
    return session_save(run->framework->session, true);
}

void subtool_set_backend(struct subtool_run *run, const char *backend)
{
    session_lock(run->framework->session);
    json_set_text(session_entry(run), "backend", backend);
    session_unlock(run->framework->session);
}

bool subtool_is_builtin(const struct subtool_run *run)
{
    session_lock(run->framework->session);
    bool builtin = text_equal(manifest_text(session_entry(run), "backend"), "builtin");
    session_unlock(run->framework->session);
    return builtin;
}

void subtool_mark_started(struct subtool_run *run)
{
    session_lock(run->framework->session);
    json_set_int(session_entry(run), "started-ms", clock_epoch_ms());
    session_unlock(run->framework->session);
}

void subtool_note(struct subtool_run *run, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    log_warning("%s", text);
    session_mark(run, STATUS_OK, "%s", text);
    run->framework->noted = true;
}

bool subtool_is_selected(const struct subtool_run *run, const char *name)
{
    return session_find(run->framework->session, name) != NULL;
}

bool subtool_rebooted(const struct subtool_run *run)
{
    return run->framework->session->rebooted;
}
