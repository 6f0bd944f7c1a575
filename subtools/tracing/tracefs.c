#include "subtools/tracing/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/log.h"
#include "lib/text.h"

#define LOCKDOWN_REMEDY "boot without lockdown=confidentiality, which Secure Boot may imply"

static const struct mount_point {
    const char *path, *type;
    unsigned long magic;
    const char *tracing_folder;
} mount_points[] = {
    {"/sys/kernel/tracing", "tracefs", TRACEFS_MAGIC, "/sys/kernel/tracing"},
    {"/sys/kernel/debug", "debugfs", DEBUGFS_MAGIC, "/sys/kernel/debug/tracing"},
};

static bool is_mounted(const struct mount_point *point)
{
    struct statfs info;
    return statfs(point->path, &info) == 0 && (unsigned long)info.f_type == point->magic;
}

static bool mount_at(const struct mount_point *point)
{
    return mount("nodev", point->path, point->type, MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0;
}

/* Detaching also takes along the tracefs that debugfs mounts below itself on first use. */
static bool unmount_at(const struct mount_point *point)
{
    return !is_mounted(point) || umount2(point->path, MNT_DETACH) == 0;
}

/* A container may have been given the host's tracefs at a path of its own. */
static char *find_in_mount_table(void)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return NULL;
    char *found = NULL, line[4096];
    struct mntent entry;
    while (!found && getmntent_r(table, &entry, line, sizeof(line))) {
        AUTO_FREE char *instances = path_join(entry.mnt_dir, "instances");
        if (text_equal(entry.mnt_type, "tracefs") && folder_exists(instances))
            found = xstrdup(entry.mnt_dir);
    }
    endmntent(table);
    return found;
}

char *tracefs_find(void)
{
    if (is_mounted(&mount_points[0]))
        return xstrdup(mount_points[0].tracing_folder);
    if (is_mounted(&mount_points[1]) && folder_exists(mount_points[1].tracing_folder))
        return xstrdup(mount_points[1].tracing_folder);
    return find_in_mount_table();
}

/* Runs on a thread of its own, whose mount namespace ends with it; the descriptor stays good.
 * Stores the descriptor, or minus errno. */
static void *mount_privately(void *result)
{
    int fd = -1;
    if (unshare(CLONE_NEWNS) == 0 && mount(NULL, "/sys", NULL, MS_REC | MS_PRIVATE, NULL) == 0)
        for (size_t i = 0; i < ARRAY_LEN(mount_points) && fd < 0; i++)
            if (mount_at(&mount_points[i]))
                fd = open(mount_points[i].tracing_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *(int *)result = fd < 0 ? -errno : fd;
    return NULL;
}

static int open_private_mount(void)
{
    pthread_t thread;
    int result = -EAGAIN;
    if (pthread_create(&thread, NULL, mount_privately, &result) == 0)
        pthread_join(thread, NULL);
    if (result < 0)
        errno = -result;
    return result < 0 ? -1 : result;
}

int tracefs_open_folder(void)
{
    AUTO_FREE char *path = tracefs_find();
    return path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : open_private_mount();
}

/* Opening changes nothing, and is where the kernel refuses. */
static bool can_open(const char *folder, const char *name, int flags)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, flags | O_CLOEXEC);
    return fd >= 0;
}

static void explain_failure(bool mounted)
{
    bool refused = errno == EPERM || errno == EACCES;
    if (refused && geteuid() != 0)
        log_error("cannot use the kernel's tracer: not running as root; use sudo");
    else if (!mounted && refused)
        log_error("cannot mount the tracing folder: %m; give the container CAP_SYS_ADMIN, or the "
                  "host's /sys/kernel/tracing");
    else if (!mounted)
        log_error("cannot mount the tracing folder: %m; use a kernel built with CONFIG_FTRACE");
    else if (errno == EPERM || errno == ENOENT) /* locked down at boot, it makes no files */
        log_error("kernel lockdown forbids tracing (%m); " LOCKDOWN_REMEDY);
    else
        log_error("cannot write in the tracing folder: %m; mount it writable for this user");
}

struct tracefs tracefs_open(void)
{
    struct tracefs tracefs = {tracefs_find(), -1};
    if (!tracefs.path && (tracefs.private_mount = open_private_mount()) >= 0)
        tracefs.path = xasprintf("/proc/self/fd/%d", tracefs.private_mount);
    if (!tracefs.path || !can_open(tracefs.path, "tracing_on", O_RDWR)) {
        explain_failure(tracefs.path != NULL);
        tracefs_close(&tracefs);
    }
    return tracefs;
}

void tracefs_close(struct tracefs *tracefs)
{
    free(tracefs->path);
    close_pointee(&tracefs->private_mount);
    *tracefs = (struct tracefs){NULL, -1};
}

static json_int_t mount_namespace(void)
{
    struct stat info;
    return stat("/proc/self/ns/mnt", &info) == 0 ? (json_int_t)info.st_ino : 0;
}

bool tracefs_mount(struct subtool_run *run)
{
    for (size_t i = 0; i < ARRAY_LEN(mount_points); i++) {
        const struct mount_point *point = &mount_points[i];
        if (is_mounted(point))
            continue;
        if (!subtool_journal(
                run, TRACEFS_MOUNT_UNDO,
                json_pack("{ss sI}", "path", point->path, "namespace", mount_namespace())))
            return false;
        if (!mount_at(point))
            log_detail("cannot mount %s: %m", point->path);
    }
    return true;
}

enum status tracefs_undo_mount(struct subtool_run *run, const json_t *saved)
{
    (void)run;
    const char *path = json_string_value(json_object_get(saved, "path"));
    /* What is mounted there in another namespace is somebody else's. */
    if (!path || json_integer_value(json_object_get(saved, "namespace")) != mount_namespace())
        return STATUS_OK;
    for (size_t i = 0; i < ARRAY_LEN(mount_points); i++)
        if (text_equal(path, mount_points[i].path) && !unmount_at(&mount_points[i])) {
            log_error("cannot unmount %s: %m; as root, run: umount -l %s", path, path);
            return STATUS_FAILED;
        }
    return STATUS_OK;
}

unsigned tracefs_mount_briefly(void)
{
    unsigned mounted = 0;
    for (size_t i = 0; i < ARRAY_LEN(mount_points); i++)
        if (!is_mounted(&mount_points[i]) && mount_at(&mount_points[i]))
            mounted |= 1u << i;
    return mounted;
}

void tracefs_unmount(unsigned mounted)
{
    for (size_t i = 0; i < ARRAY_LEN(mount_points); i++)
        if (mounted >> i & 1)
            unmount_at(&mount_points[i]);
}

const char *tracefs_lockdown(const char *folder)
{
    if (can_open(folder, "set_ftrace_filter", O_RDONLY) || errno != EPERM)
        return NULL;
    return "kernel lockdown forbids the function filters here; " LOCKDOWN_REMEDY;
}

char *tracefs_get(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *text = file_read(path, NULL);
    return text ? xstrdup(text_trim(text)) : NULL;
}

static bool write_line(const char *folder, const char *name, int flags, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name), *line = xasprintf("%s\n", text);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC | flags);
    return fd >= 0 && (!text[0] || fd_write_all(fd, line, strlen(line)));
}

bool tracefs_set(const char *folder, const char *name, const char *text)
{
    return write_line(folder, name, O_TRUNC, text);
}

bool tracefs_append(const char *folder, const char *name, const char *text)
{
    return write_line(folder, name, O_APPEND, text);
}
