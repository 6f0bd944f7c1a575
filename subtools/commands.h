/* The command lines of the collecting executables, which share one option table. */
#pragma once

#include "lib/options.h"

extern const struct command start_command, stop_command, run_command;
