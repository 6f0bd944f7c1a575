/* Profiles as text: the output of `perf script`, and folded stacks. Neither reader closes the
 * reader. Lines that make no sense are skipped with a warning that gives their number; a text
 * without one sample is STATUS_FAILED. */
#pragma once

#include "lib/reader.h"
#include "lib/status.h"
#include "profile/profile.h"

enum text_input_format {
    TEXT_INPUT_UNKNOWN,
    TEXT_INPUT_PERF_SCRIPT,
    TEXT_INPUT_FOLDED,
};

/* Looks at the coming bytes without consuming them. */
enum text_input_format text_input_detect(struct reader *reader);

/* Times are passed on as printed; they count as wall-clock times only with `--tod` columns or
 * when they are large enough to be epoch seconds. */
enum status perf_script_read(struct reader *reader, struct profile *profile,
                             struct profile_facts *facts, struct profile_consumer consumer);

/* The first name of a line is taken as the command. */
enum status folded_read(struct reader *reader, struct profile *profile, struct profile_facts *facts,
                        struct profile_consumer consumer);
