#include "subtools/perf/keeper/stash.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/text.h"

#define INCOMING_FILE SYMBOL_STORE_FOLDER "/incoming"
#define INCOMING_KERNEL_FILE SYMBOL_STORE_FOLDER "/incoming-kallsyms"
#define HEADROOM (16 << 20) /* left above --min-free-space for the recording itself */
#define CHUNK_SIZE (64 << 10)

void stash_append(const char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *folder = path_folder(path);
    AUTO_CLOSE int fd = folder_create(folder) ? file_append(path) : -1;
    if (fd >= 0)
        fd_write_all(fd, text, strlen(text));
}

void stash_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    AUTO_FREE char *printable = text_printable(text);
    stash_append(STASH_NOTES_FILE, "%s\n", printable);
}

static bool disk_has_room(const struct stash *stash, uint64_t bytes)
{
    struct statvfs disk;
    return statvfs(SYMBOL_STORE_FOLDER, &disk) != 0 || disk.f_blocks == 0 ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= stash->reserve + HEADROOM + bytes;
}

bool stash_claim(struct stash *stash, uint64_t bytes, const char *what)
{
    bool in_budget = bytes <= ((uint64_t)STASH_BUDGET_MIB << 20) - stash->used;
    if (in_budget && disk_has_room(stash, bytes)) {
        stash->used += bytes;
        return true;
    }
    if (!stash->refused && in_budget)
        stash_note("not all symbols were saved during the run, first those of %s, because the disk "
                   "is close to --min-free-space; code that is gone by stop may have no names",
                   what);
    else if (!stash->refused)
        stash_note("not all symbols were saved during the run, first those of %s, because of the "
                   "%d MiB budget; code that is gone by stop may have no names: narrow the profile "
                   "with --pid",
                   what, STASH_BUDGET_MIB);
    stash->refused = true;
    return false;
}

int stash_begin(void)
{
    return file_create(INCOMING_FILE);
}

static bool settle(int fd, bool whole, const char *incoming, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    if (fd >= 0 && close(fd) == 0 && whole && folder_create(folder) && rename(incoming, path) == 0)
        return true;
    unlink(incoming);
    return false;
}

bool stash_end(int fd, bool whole, const char *path)
{
    return settle(fd, whole, INCOMING_FILE, path);
}

static void end_kernel(struct stash *stash, bool whole)
{
    struct build_id id = build_id_of_running_kernel();
    AUTO_FREE char *path =
        id.size ? symbol_store_entry(SYMBOL_STORE_FOLDER, &id, "kallsyms") : xstrdup("");
    settle(stash->kallsyms_copy, whole && id.size, INCOMING_KERNEL_FILE, path);
    close_pointee(&stash->kallsyms);
    stash->kernel = KERNEL_DONE;
}

bool stash_save_kernel(struct stash *stash)
{
    if (stash->kernel == KERNEL_DONE)
        return false;
    if (stash->kernel == KERNEL_UNSAVED) {
        stash->kallsyms = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
        stash->kallsyms_copy = file_create(INCOMING_KERNEL_FILE);
        stash->kernel = KERNEL_SAVING;
    }
    char chunk[CHUNK_SIZE];
    size_t length = 0;
    ssize_t got;
    do /* the kernel hands over a page at a time */
        got = read(stash->kallsyms, chunk + length, sizeof(chunk) - length);
    while (got > 0 && (length += (size_t)got) < sizeof(chunk));
    bool sound = got >= 0 && stash_claim(stash, length, "the kernel") &&
                 fd_write_all(stash->kallsyms_copy, chunk, length);
    if (!sound || got == 0)
        end_kernel(stash, sound);
    return stash->kernel == KERNEL_SAVING;
}

void stash_leave_kernel(struct stash *stash)
{
    if (stash->kernel == KERNEL_SAVING)
        end_kernel(stash, false);
}
