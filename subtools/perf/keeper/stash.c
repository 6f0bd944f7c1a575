#include "subtools/perf/keeper/stash.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "lib/files.h"
#include "lib/text.h"

#define INCOMING_FILE SYMBOL_STORE_FOLDER "/incoming"
#define HEADROOM (16 << 20) /* left above --min-free-space for the recording itself */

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

bool stash_settle(int fd, bool whole, const char *incoming, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    if (fd >= 0 && close(fd) == 0 && whole && folder_create(folder) && rename(incoming, path) == 0)
        return true;
    unlink(incoming);
    return false;
}

bool stash_end(int fd, bool whole, const char *path)
{
    return stash_settle(fd, whole, INCOMING_FILE, path);
}
