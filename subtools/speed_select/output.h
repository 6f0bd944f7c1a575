/* Parses what intel-speed-select prints, as text or as JSON. */
#pragma once

#include <jansson.h>

/* An array with an object for each power domain or CPU reported. Each has `domain`, such as
 * "package-0:die-0"; `cpu`, unless the domain has none; and the first value of every `key:value`
 * line, a list being cut at its first comma. All are strings. Text that reports nothing gives an
 * empty array. */
json_t *sst_parse_output(const char *text);

/* A record's value, or "". Takes NULL. */
const char *sst_field(const json_t *record, const char *key);

/* The first record with that value, or NULL. */
json_t *sst_find(const json_t *records, const char *key, const char *value);
