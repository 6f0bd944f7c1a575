/* Folded stacks: "command;outermost;...;leaf SAMPLES", sorted, each stack once. */
#pragma once

#include "lib/writer.h"
#include "views/aggregate.h"

void folded_write(const struct aggregate *aggregate, struct writer *output);
