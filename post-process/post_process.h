/* kerneltools-post-process as a library, so that kerneltools-run can call it too. */
#pragma once

#include "lib/options.h"

extern const struct command post_process_command;

/* Does all that the executable does with a parsed post_process_command. A caller that
 * lists the results itself turns `name_report` off. */
enum status post_process(const struct options *options, bool name_report);
