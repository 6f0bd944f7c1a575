/* Finds or mounts the tracing folder, and reads and writes its files. */
#pragma once

#include "collect/subtool.h"

#define TRACEFS_MOUNT_UNDO "tracing-mount"
#define AUTO_TRACEFS AUTO(tracefs_close)

struct tracefs {
    char *path;
    int private_mount; /* what `path` leads through where nothing is mounted, else -1 */
};

/* Reaches the tracing folder without mounting anything that others could see. On failure `path`
 * is NULL, and the cause and remedy have been logged. */
struct tracefs tracefs_open(void);
void tracefs_close(struct tracefs *tracefs);

/* The same as a descriptor, whatever it allows. Logs nothing: -1 on failure. */
int tracefs_open_folder(void);

/* The tracing folder as other programs see it, or NULL. The caller frees it. */
char *tracefs_find(void);

/* Mounts whichever of /sys/kernel/tracing and /sys/kernel/debug is missing and can be mounted,
 * journalling each. False if the journal failed. */
bool tracefs_mount(struct subtool_run *run);
enum status tracefs_undo_mount(struct subtool_run *run, const json_t *saved);

/* The same for the length of one step of stop, which may be in another mount namespace than
 * start was. The first returns what to pass to the second. */
unsigned tracefs_mount_briefly(void);
void tracefs_unmount(unsigned mounted);

/* If the kernel refuses function tracing, a sentence with the cause and remedy; else NULL. */
const char *tracefs_lockdown(const char *folder);

/* A file's text without white space around it, or NULL with errno set. The caller frees it. */
char *tracefs_get(const char *folder, const char *name);

/* As `echo TEXT >NAME` and `echo TEXT >>NAME`. False with errno set. */
bool tracefs_set(const char *folder, const char *name, const char *text);
bool tracefs_append(const char *folder, const char *name, const char *text);
