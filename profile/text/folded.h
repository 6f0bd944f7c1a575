/* The syntax of a line of folded stacks: `command;outermost;...;leaf COUNT`. */
#pragma once

#include <stdbool.h>

/* Cuts the count off a trimmed line, which leaves the names. False if it has not both. */
bool folded_split_count(char *text, double *count);
