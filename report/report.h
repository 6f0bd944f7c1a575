/* Reads the runs that a command line names, and writes the view that it asks for. */
#pragma once

#include "lib/options.h"

/* Takes a parsed report_command. */
enum status report(const struct options *options);
