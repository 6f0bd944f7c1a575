#include "collect/exits.h"

#include <signal.h>
#include <sys/wait.h>

#include "collect/children.h"
#include "lib/clock.h"
#include "lib/log.h"
#include "runs/manifest.h"

void exits_blame(struct session *session, const json_t *record, const char *what_happened)
{
    struct subtool_run *run = session_find(session, manifest_text(record, "subtool"));
    AUTO_FREE char *text = xasprintf("%s %s", manifest_text(record, "label"), what_happened);
    log_warning("%s", text);
    if (run)
        session_mark(run, child_has_role(record, ROLE_HELPER) ? STATUS_OK : STATUS_PARTIAL, "%s",
                     text);
}

static char *describe_moment(const struct session *session)
{
    int64_t now = clock_epoch_ms(), begin = manifest_int(session->manifest, "begin-ms");
    if (!begin)
        return xstrdup("during start");
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%FT%TZ", gmtime_r(&(time_t){now / 1000}, &parts));
    return xasprintf("at %s, %.1f s into the run,", date, (double)(now - begin) / 1000);
}

static bool ended_as_it_should(const struct session *session, const json_t *record,
                               const struct process *process)
{
    bool asked = session_state_is(session, "stopping");
    int status;
    if (session->rebooted || child_has_role(record, ROLE_COMMAND) ||
        manifest_flag(record, "forced"))
        return true; /* reported elsewhere, if at all */
    if (!process_wait_status(process, &status))
        return asked || manifest_flag(record, "may-finish");
    if (status == 0)
        return asked || manifest_flag(record, "may-finish");
    return asked && (WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status)) == SIGINT;
}

void exits_note(struct session *session, const json_t *record, const struct process *process,
                bool just_now)
{
    if (!ended_as_it_should(session, record, process)) {
        AUTO_FREE char *how = child_describe_end(session, record);
        AUTO_FREE char *when = session_state_is(session, "stopping") ? xstrdup("while finishing")
                               : just_now                            ? describe_moment(session)
                                          : xstrdup("at an unknown time before stop");
        AUTO_FREE char *text = xasprintf("died %s with %s", when, how);
        exits_blame(session, record, text);
    }
    child_kill(session, record);
    child_forget(session, record);
}

bool exits_note_all(struct session *session, bool just_now)
{
    json_auto_t *records = json_copy(session_array(session, "processes"));
    bool any = false;
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        AUTO(process_close) struct process process;
        if (child_open(session, record, &process) && !process_has_ended(&process))
            continue;
        exits_note(session, record, &process, just_now);
        any = true;
    }
    return any;
}
