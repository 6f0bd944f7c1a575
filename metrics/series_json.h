/* What identifies a series, as crucible's files and --json both spell it. */
#pragma once

#include "lib/strbuf.h"
#include "metrics/metric.h"

/* Appends `"desc": {...}, "names": {...}`. */
void series_json_append(struct strbuf *out, const struct metric_desc *desc,
                        const struct metric_names *names);

/* Appends `"key": "text"`. */
void series_json_append_text(struct strbuf *out, const char *key, const char *text);
