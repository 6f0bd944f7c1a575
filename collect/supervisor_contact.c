/* The supervisor, as stop sees it. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "collect/children.h"
#include "collect/supervisor.h"
#include "lib/log.h"
#include "runs/manifest.h"

#define DISMISS_WAIT_MS 3000

static bool open_supervisor(const struct session *session, struct process *process)
{
    return child_open(session, json_object_get(session->manifest, "supervisor"), process) &&
           !process_has_ended(process);
}

bool supervisor_is_alive(const struct session *session)
{
    AUTO(process_close) struct process process;
    return open_supervisor(session, &process);
}

bool supervisor_is_elsewhere(const struct session *session)
{
    AUTO(process_close) struct process process;
    pid_t holder = store_lock_holder(&session->store, LOCK_PRESENCE);
    bool held = holder >= 0;
    if (!open_supervisor(session, &process)) {
        held &= holder != manifest_int(json_object_get(session->manifest, "supervisor"), "pid");
        if (held)
            log_error("the run is still recording, in another pid namespace or on another "
                      "machine; run kerneltools-stop where kerneltools-start ran");
        return held;
    }
    AUTO_FREE char *its_folder = xasprintf("/proc/%d/cwd", (int)process.pid);
    struct stat its, ours;
    if (held || stat(its_folder, &its) != 0 || stat(".", &ours) != 0 || its.st_nlink == 0 ||
        (its.st_dev == ours.st_dev && its.st_ino == ours.st_ino))
        return false;
    log_error("this is a copy of a run that is still recording; run kerneltools-stop in its own "
              "folder, which is %s",
              its_folder);
    return true;
}

void supervisor_dismiss(const struct session *session)
{
    AUTO(process_close) struct process process;
    if (!open_supervisor(session, &process))
        return;
    process_signal(&process, SIGNAL_DISMISS);
    process_signal(&process, SIGCONT);
    if (process_wait(&process, DISMISS_WAIT_MS))
        return;
    process_signal(&process, SIGKILL);
    process_wait(&process, DISMISS_WAIT_MS);
}
