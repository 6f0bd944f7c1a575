#include "collect/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/ending.h"
#include "collect/exits.h"
#include "collect/finish.h"
#include "collect/launch.h"
#include "collect/limits.h"
#include "collect/steps.h"
#include "collect/surroundings.h"
#include "collect/sweep.h"
#include "lib/clock.h"
#include "lib/files.h"
#include "lib/log.h"

#define LOCK_RETRY_MS 10

static sigset_t awaited_signals(void)
{
    static const int numbers[] = {SIGNAL_DISMISS, SIGCHLD, SIGINT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        sigaddset(&set, numbers[i]);
    return set;
}

/* The signal's number, or -1. */
static int await_signal(const sigset_t *set, int64_t timeout_ms)
{
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * NS_PER_MS};
    return sigtimedwait(set, NULL, &timeout);
}

/* Takes the lock and what others wrote meanwhile. False when dismissed, since stop keeps the
 * lock. A manifest that is gone or spoilt is replaced by the one in memory. */
static bool take_manifest(struct session *session)
{
    sigset_t dismissal;
    sigemptyset(&dismissal);
    sigaddset(&dismissal, SIGNAL_DISMISS);
    while (store_lock(&session->store, LOCK_MANIFEST, false) == LOCK_BUSY)
        if (await_signal(&dismissal, LOCK_RETRY_MS) == SIGNAL_DISMISS)
            return false;
    json_t *manifest = store_load();
    if (manifest)
        session_set_manifest(session, manifest);
    return true;
}

/* Each child is noted before it is reaped, since reaping destroys its status. */
static void reap_children(struct session *session)
{
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || !child.si_pid)
            return;
        if (exits_note_all(session, true))
            session_save(session, true);
        waitpid(child.si_pid, NULL, 0);
    }
}

static void end_early(struct session *session, const struct limit_reached *limit)
{
    if (session_state_is(session, "running")) {
        log_warning("%s", limit->message);
        ending_mark_all(session, limit->status, limit->message);
    }
    ending_end_collection(session, limit->cause);
    finish_restore(session);
    step_reached("restored");
}

static void supervise(struct session *session, const struct options *options)
{
    static const struct limit_reached told_to_end = {
        "signal", STATUS_PARTIAL, "collection ended early: the supervisor was told to exit"};
    sigset_t signals = awaited_signals();
    struct limits limits;
    limits_begin(&limits, options);

    for (;;) {
        int number = await_signal(&signals, limits_sleep_ms(&limits));
        if (number == SIGNAL_DISMISS)
            return;
        const struct limit_reached *limit =
            number == SIGINT || number == SIGTERM ? &told_to_end : limits_check(&limits);
        if (!limit && number != SIGCHLD)
            continue;
        if (!take_manifest(session))
            return;
        reap_children(session);
        if (limit) {
            end_early(session, limit);
            return;
        }
        store_unlock(&session->store, LOCK_MANIFEST);
    }
}

static void detach(int start_fd, bool ends_with_caller)
{
    sigset_t signals = awaited_signals();
    sigprocmask(SIG_SETMASK, &signals, NULL);
    setsid();
    prctl(PR_SET_NAME, "kerneltools-sup");
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that no descendant escapes */
    if (ends_with_caller)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    surroundings_close_descriptors(start_fd);
    surroundings_silence(STDIN_FILENO);
    surroundings_silence(STDOUT_FILENO);
}

static _Noreturn void run_supervisor(const struct start_request *request, int start_fd)
{
    detach(start_fd, request->command != NULL);
    struct session session;
    session_init(&session);
    session.start_fd = start_fd;

    char status = (char)launch(&session, request);
    surroundings_silence(STDERR_FILENO); /* the caller reads it until it closes */
    fd_write_all(start_fd, &status, 1);
    close(start_fd);
    if (status != STATUS_FAILED)
        supervise(&session, request->options);
    sweep_children();
    _exit(0);
}

enum status lifecycle_start(const struct start_request *request)
{
    if (surroundings_role_refuses(request->options))
        return STATUS_REFUSED;
    surroundings_settle();
    fflush(NULL);
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        log_error("cannot create the supervisor process: %m; check the limits in ulimit -a");
        return STATUS_FAILED;
    }
    if (pid == 0)
        run_supervisor(request, ends[1]);
    close(ends[1]);

    AUTO_CLOSE int answer = ends[0];
    char status = STATUS_FAILED;
    ssize_t length;
    while ((length = read(answer, &status, 1)) < 0 && errno == EINTR)
        continue;
    int wait_status = 0;
    if (status == STATUS_FAILED)
        waitpid(pid, &wait_status, 0);
    if (length != 1) {
        AUTO_FREE char *how = process_describe_status(wait_status);
        log_error("the supervisor died while starting, with %s; run kerneltools-stop to end what "
                  "it began and restore the machine",
                  how);
    }
    return (enum status)status;
}
