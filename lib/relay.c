#include "lib/relay.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <unistd.h>

#include "lib/log.h"
#include "lib/parallel.h"

#define BATCH_COUNT 64 /* lets the producer go on while the consumer pauses, as to load symbols */
#define BATCH_WORDS (1 + RELAY_ITEM_LIMIT / sizeof(uint64_t))

/* Each item is its length in words, then its bytes. */
struct batch {
    size_t used;
    bool last;
    uint64_t words[BATCH_WORDS];
};

struct relay {
    void (*produce)(struct relay *relay, void *context);
    void (*consume)(const void *item, void *context);
    void *producer_context, *consumer_context;
    bool threaded;
    struct log_scope log_scope;
    sem_t empty, full;
    struct batch *ring, *filling;
};

static void consume_batch(const struct relay *relay, const struct batch *batch)
{
    void (*consume)(const void *, void *) = relay->consume;
    void *context = relay->consumer_context;
    for (const uint64_t *at = batch->words, *end = at + batch->used; at < end; at += 1 + *at) {
        __builtin_prefetch(at + 128); /* it is in the other CPU's cache */
        __builtin_prefetch(at + 136);
        __builtin_prefetch(at + 144);
        consume(at + 1, context);
    }
}

static struct batch *batch_after(const struct relay *relay, const struct batch *batch)
{
    return &relay->ring[(batch - relay->ring + 1) % BATCH_COUNT];
}

static void hand_over(struct relay *relay, bool last)
{
    relay->filling->last = last;
    if (relay->threaded) {
        sem_post(&relay->full);
        TEMP_FAILURE_RETRY(sem_wait(&relay->empty));
        relay->filling = batch_after(relay, relay->filling);
    } else {
        consume_batch(relay, relay->filling);
    }
    relay->filling->used = 0;
}

void *relay_add(struct relay *relay, size_t size)
{
    size_t words = (size + 7) / 8;
    if (size > RELAY_ITEM_LIMIT)
        abort();
    if (relay->filling->used + 1 + words > BATCH_WORDS)
        hand_over(relay, false);
    uint64_t *at = relay->filling->words + relay->filling->used;
    relay->filling->used += 1 + words;
    *at = words;
    return at + 1;
}

void relay_drain(struct relay *relay)
{
    if (relay->filling->used)
        hand_over(relay, false);
    if (!relay->threaded)
        return;
    for (int i = 1; i < BATCH_COUNT; i++)
        TEMP_FAILURE_RETRY(sem_wait(&relay->empty));
    for (int i = 1; i < BATCH_COUNT; i++)
        sem_post(&relay->empty);
}

static void *produce_all(void *argument)
{
    struct relay *relay = argument;
    log_enter_scope(relay->log_scope);
    relay->produce(relay, relay->producer_context);
    hand_over(relay, true);
    return NULL;
}

static void consume_all(struct relay *relay)
{
    const struct batch *batch = relay->ring;
    for (bool last = false; !last; batch = batch_after(relay, batch)) {
        TEMP_FAILURE_RETRY(sem_wait(&relay->full));
        consume_batch(relay, batch);
        last = batch->last;
        sem_post(&relay->empty);
    }
}

void relay_run(void (*produce)(struct relay *relay, void *context), void *producer_context,
               void (*consume)(const void *item, void *context), void *consumer_context)
{
    AUTO_FREE struct batch *ring = xmalloc(BATCH_COUNT * sizeof(*ring));
    struct relay relay = {.produce = produce,
                          .consume = consume,
                          .producer_context = producer_context,
                          .consumer_context = consumer_context,
                          .threaded = true,
                          .log_scope = log_scope(),
                          .ring = ring,
                          .filling = ring};
    ring->used = 0;
    sem_init(&relay.empty, 0, BATCH_COUNT - 1);
    sem_init(&relay.full, 0, 0);
    pthread_t producer;
    if (parallel_cpus() > 1 && pthread_create(&producer, NULL, produce_all, &relay) == 0) {
        consume_all(&relay);
        pthread_join(producer, NULL);
    } else {
        relay.threaded = false;
        produce_all(&relay);
    }
}
