/* Reads Speed Select's settings. */
#pragma once

#include "collect/subtool.h"

#define SST_CLASS_COUNT 4
#define SST_CPUFREQ_FILE "/sys/devices/system/cpu/cpu%s/cpufreq/%s"

/* In the order of undoing: core-power cannot be turned off while turbo-freq is on. */
extern const char *const sst_features[3];
extern const char *const sst_cpufreq_limits[2];

/* An array with an object for each power domain: `domain`, `cpu`, `priority-type`, and under
 * `base-freq`, `turbo-freq` and `core-power` "enabled", "disabled" or "unsupported". A domain
 * has `no-driver` on the Cascade Lake parts whose base-freq always reads as enabled.
 * Adds the tool's lines about the features to `lines`, unless that is NULL.
 * NULL after logging why the machine has no Speed Select to offer. */
json_t *sst_read_features(struct subtool_run *run, struct strlist *lines);

/* For each class of service, the records of `core-power get-config`. */
json_t *sst_read_classes(struct subtool_run *run);

/* [{cpu, clos, scaling_min_freq, scaling_max_freq}], each as far as it can be read. */
json_t *sst_read_cpus(struct subtool_run *run);
