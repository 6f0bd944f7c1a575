/* Passes items, in order, from a producer on a thread of its own to a consumer on the caller's.
 * With one CPU, or no thread to be had, the two take turns instead; the items are the same. */
#pragma once

#include <stddef.h>

#define RELAY_ITEM_LIMIT (256u << 10) /* bytes */

struct relay;

/* Returns when `produce` has, and every item has been consumed. */
void relay_run(void (*produce)(struct relay *relay, void *context), void *producer_context,
               void (*consume)(const void *item, void *context), void *consumer_context);

/* For the producer: room for an item, aligned to 8 bytes, to be filled before its next call. */
void *relay_add(struct relay *relay, size_t size);

/* For the producer: waits until every item so far has been consumed. Until its next call it may
 * change what the consumer reads. */
void relay_drain(struct relay *relay);
