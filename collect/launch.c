#include "collect/launch.h"

#include <unistd.h>

#include "collect/children.h"
#include "collect/earlier_run.h"
#include "collect/ending.h"
#include "collect/exits.h"
#include "collect/finish.h"
#include "collect/journal.h"
#include "collect/preflight.h"
#include "collect/steps.h"
#include "collect/surroundings.h"
#include "lib/clock.h"
#include "lib/files.h"
#include "lib/log.h"
#include "lib/text.h"
#include "runs/manifest.h"

static bool lock_folder(struct session *session)
{
    enum lock_result result = store_lock(&session->store, LOCK_COMMAND, false);
    if (result == LOCK_BUSY)
        log_error("another start or stop is already running in this folder; let it finish, or "
                  "choose another --output-dir");
    return result == LOCK_TAKEN;
}

/* Writes the first manifest, and reads it back as stop will. */
static bool write_manifest(struct session *session)
{
    struct process_stat self = {0};
    process_stat(getpid(), &self);
    json_object_set_new(
        session->manifest, "supervisor",
        json_pack("{si sI}", "pid", (int)getpid(), "start-ticks", (json_int_t)self.start_ticks));
    store_lock(&session->store, LOCK_PRESENCE, false);
    session->on_disk = true;
    if (!session_save(session, false))
        return false;
    json_auto_t *read_back = store_load();
    if (!read_back) {
        log_error("stop would refuse the manifest, because this file system does not keep owners "
                  "and modes; nothing was started; choose another --output-dir");
        unlink(MANIFEST_FILE);
    }
    return read_back != NULL;
}

static bool claim_folder(struct session *session, const struct start_request *request)
{
    const char *folder = options_text(request->options, "output-dir");
    if (!folder_create(folder) || chdir(folder) != 0) {
        log_error("cannot use %s as the run's folder: %m; choose another --output-dir", folder);
        return false;
    }
    if (!lock_folder(session))
        return false;
    if (earlier_run_blocks()) {
        AUTO_FREE char *refusal = xstrdup(log_last_error());
        session_open_log(session, START_LOG_FILE);
        log_detail("a second start was refused: %s", refusal);
        return false;
    }

    preflight_prepare(session, request);
    AUTO_FREE char *moved_to = NULL;
    bool claimed = store_lock(&session->store, LOCK_MANIFEST, true) == LOCK_TAKEN &&
                   earlier_run_move_aside(session, request->registry, &moved_to);
    if (claimed) {
        session_open_log(session, START_LOG_FILE);
        if (moved_to)
            log_warning("the folder held files of an earlier run; they are now in %s", moved_to);
        surroundings_keep_to_housekeeping(true);
        claimed = preflight_machine(request->options) && write_manifest(session);
    }
    if (claimed)
        store_reserve_space(&session->store);
    else
        store_remove_lock(&session->store);
    return claimed;
}

static void abandon(struct subtool_run *run)
{
    struct session *session = run->framework->session;
    json_auto_t *records = json_copy(session_array(session, "processes"));
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record)
        if (text_equal(manifest_text(record, "subtool"), run->subtool->name))
            subtool_discard(run, (pid_t)manifest_int(record, "pid"));
    session_save(session, false);
    journal_undo(session, run);
}

static void advance(struct subtool_run *run, enum status (*hook)(struct subtool_run *run),
                    const char *step)
{
    if (session_call(run, hook) == STATUS_FAILED)
        abandon(run);
    session_save(run->framework->session, false);
    step_reached("%s:%s", step, run->subtool->name);
}

static void await_subtool(struct subtool_run *run)
{
    pthread_mutex_lock(&run->framework->session->turn);
    run->framework->has_turn = true;
    if (run->subtool->ready && session_status(run) != STATUS_FAILED)
        advance(run, run->subtool->ready, "ready");
    run->framework->has_turn = false;
    pthread_mutex_unlock(&run->framework->session->turn);
}

static void start_subtools(struct session *session)
{
    preflight_subtools(session);
    VEC_FOREACH (run, &session->runs) {
        if (session_status(run) == STATUS_FAILED)
            continue;
        subtool_mark_started(run);
        session_save(session, false); /* from here on it may have files to collect */
        advance(run, run->subtool->start, "started");
    }
    session_side_by_side(session, await_subtool);
    children_list_pids(session);
    exits_note_all(session, true);
}

static void begin_running(struct session *session, const struct options *options)
{
    json_int_t now = clock_epoch_ms();
    json_set_int(session->manifest, "begin-ms", now);
    if (options_given(options, "phase")) /* only kerneltools-run gets here with one */
        json_array_append_new(
            session_array(session, "phases"),
            json_pack("{ss sI}", "name", options_text(options, "phase"), "begin-ms", now));
    json_set_text(session->manifest, "state", "running");
    session_save(session, false);
    step_reached("running");
    store_unlock(&session->store, LOCK_MANIFEST);
    store_unlock(&session->store, LOCK_COMMAND);
}

enum status launch(struct session *session, const struct start_request *request)
{
    if (!claim_folder(session, request))
        return STATUS_FAILED;
    step_reached("claimed");

    start_subtools(session);
    enum status status = session_report(session, "recording", false);
    if (status != STATUS_FAILED) {
        begin_running(session, request->options);
        return status;
    }
    ending_end_collection(session, "failure");
    finish_run(session);
    store_remove_lock(&session->store);
    log_error("nothing is recording: every subtool failed");
    return STATUS_FAILED;
}
