/* Reads /proc and /sys below a replaceable root, $KERNELTOOLS_SYSROOT, so that tests can stand
 * in the trees of other machines. Paths are printf formats, absolute as on a real machine.
 * Nothing here logs: an absent file is an ordinary answer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/strlist.h"

NEVER_NULL PRINTF_LIKE(1, 2) char *sysroot_path(const char *format, ...);

/* The file's text without trailing white space, or NULL. The caller frees it. */
PRINTF_LIKE(1, 2) char *sysroot_text(const char *format, ...);
PRINTF_LIKE(2, 3) bool sysroot_int(int64_t *value, const char *format, ...);

/* Adds the entries of a folder, if it exists, in natural order. */
void sysroot_list(const char *folder, struct strlist *names);

/* True when the root has been replaced, so the running kernel is not what it describes. */
bool sysroot_is_replaced(void);
