#include "collect/ending.h"

#include "collect/children.h"
#include "collect/exits.h"
#include "collect/host.h"
#include "collect/leavers.h"
#include "collect/steps.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "runs/manifest.h"

void ending_mark_all(struct session *session, enum status status, const char *message)
{
    VEC_FOREACH (run, &session->runs)
        if (session_status(run) != STATUS_FAILED)
            session_mark(run, status, "%s", message);
}

static bool was_launched(const struct subtool_run *run)
{
    return manifest_int(session_entry(run), "started-ms") != 0;
}

static enum status call_halt(struct subtool_run *run)
{
    run->subtool->halt(run);
    return STATUS_OK;
}

static void halt_subtools(struct session *session)
{
    int64_t now = clock_epoch_ms();
    json_t *phases = session_array(session, "phases");
    json_set_int(session->manifest, "end-ms", now);
    json_set_int(json_array_get(phases, json_array_size(phases) - 1), "end-ms", now);
    json_array_append_new(session_array(session, "clocks"), host_read_clocks("stop"));

    VEC_FOREACH (run, &session->runs)
        if (run->subtool->halt && was_launched(run) && session_status(run) != STATUS_FAILED)
            session_call(run, call_halt);
    step_reached("halted");
}

/* Then a death that it has not yet noted has only just happened. */
static bool supervisor_is_watching(const struct session *session)
{
    AUTO(process_close) struct process process;
    struct process_stat stat;
    return child_open(session, json_object_get(session->manifest, "supervisor"), &process) &&
           process_stat(process.pid, &stat) && strchr("RSD", stat.state);
}

static void begin_stopping(struct session *session, const char *cause)
{
    exits_note_all(session, supervisor_is_watching(session));
    if (session_state_is(session, "starting")) {
        VEC_FOREACH (run, &session->runs)
            if (session_status(run) != STATUS_FAILED)
                session_mark(run, was_launched(run) ? STATUS_PARTIAL : STATUS_FAILED,
                             "start was killed before everything was recording");
    }
    /* After a restart the end is unknown, and the clocks are those of another boot. */
    if (session->rebooted)
        ending_mark_all(session, STATUS_PARTIAL,
                        host_is_this_machine(json_object_get(session->manifest, "host"))
                            ? "the machine restarted (rebooted) during the run; the data ends there"
                            : "the run was copied from another machine before it was stopped, or "
                              "the machine restarted under a new name; the data ends there");
    else
        halt_subtools(session);
    json_set_text(session->manifest, "ended-by", session->rebooted ? "reboot" : cause);
    json_set_text(session->manifest, "state", "stopping");
    session_save(session, false);
    step_reached("stopping");
}

void ending_end_collection(struct session *session, const char *cause)
{
    leavers_end(session, ROLE_COMMAND); /* left by a process that was killed */
    if (session_state_is(session, "starting") || session_state_is(session, "running"))
        begin_stopping(session, cause);
    leavers_end(session, ROLE_COLLECTOR);
    leavers_end(session, ROLE_HELPER);
    session_save(session, false);
    step_reached("ended");
}
