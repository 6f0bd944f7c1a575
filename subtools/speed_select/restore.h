/* Saves all that a change of Speed Select can touch, and puts it back. */
#pragma once

#include "collect/subtool.h"

/* `domains` is from sst_read_features(). */
json_t *sst_save(struct subtool_run *run, json_t *domains);

/* Changes what differs from `saved`, reads back, and logs what still differs. */
enum status sst_restore(struct subtool_run *run, const json_t *saved);
