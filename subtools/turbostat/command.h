/* turbostat's command line. */
#pragma once

#include "lib/options.h"

void turbostat_command(const struct options *options, struct strlist *argv);
/* Whether --turbostat-opts has the option; turbostat takes long ones with one dash or two. */
bool turbostat_user_gave(const struct options *options, char letter, const char *name);
bool turbostat_wants_core_power(const struct options *options);
