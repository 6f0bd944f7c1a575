/* Runs --sysfs-trace-setup and --sysfs-trace-cleanup commands in the tracing folder, with bash if
 * there is one and otherwise sh. One shell runs them all, so a `cd` or a variable carries over. */
#pragma once

#include "collect/subtool.h"

/* The shell's path, which the caller frees; NULL after logging. */
char *user_commands_find_shell(void);

/* Ends at the first command that fails or overstays, and logs it. */
bool user_commands_set_up(struct subtool_run *run);

/* Goes on after a command that fails or overstays, and logs each. */
bool user_commands_clean_up(struct subtool_run *run);
