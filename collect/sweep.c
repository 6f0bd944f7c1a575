#include "collect/sweep.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collect/process.h"
#include "lib/files.h"
#include "lib/text.h"

#define KILL_WAIT_MS 1000
#define KILL_ROUNDS 16 /* for processes that fork while they are being killed */

/* Which processes to kill: a parent's children, or else a group's members. */
struct victims {
    pid_t parent, group, session;
    uint64_t born_after;
};

static bool is_victim(const struct victims *victims, pid_t pid, struct process_stat *stat)
{
    if (victims->parent)
        return process_stat(pid, stat) && stat->parent == victims->parent;
    return getpgid(pid) == victims->group && process_stat(pid, stat) &&
           stat->session == victims->session && stat->start_ticks >= victims->born_after;
}

/* True when some died, which may have left new orphans. */
static bool kill_victims(const struct victims *victims)
{
    AUTO(strlist_free) struct strlist names = {0};
    folder_list("/proc", &names);
    bool killed = false;
    for (size_t i = 0; i < names.count; i++) {
        int64_t pid;
        struct process_stat stat;
        struct process process;
        if (!text_to_int(names.items[i], &pid) || !is_victim(victims, (pid_t)pid, &stat) ||
            process_is_dead(&stat) || !process_open(&process, (pid_t)pid, stat.start_ticks))
            continue;
        process_signal(&process, SIGKILL);
        killed |= process_wait(&process, KILL_WAIT_MS);
        process_close(&process);
    }
    return killed;
}

void sweep_group(pid_t leader, uint64_t start_ticks, pid_t session)
{
    struct process_stat stat;
    if (leader <= 1 || kill(-leader, 0) != 0 ||
        (process_stat(leader, &stat) && stat.start_ticks != start_ticks))
        return;
    struct victims members = {.group = leader, .session = session, .born_after = start_ticks};
    for (int round = 0; round < KILL_ROUNDS && kill_victims(&members); round++)
        continue;
}

/* True when children are left. */
static bool reap_children(void)
{
    pid_t pid;
    while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return pid == 0;
}

void sweep_children(void)
{
    struct victims children = {.parent = getpid()};
    for (int round = 0; reap_children() && round < KILL_ROUNDS; round++)
        kill_victims(&children);
}
