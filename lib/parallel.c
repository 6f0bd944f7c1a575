#include "lib/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "lib/cpuset.h"
#include "lib/log.h"

struct batch {
    atomic_size_t next;
    size_t count;
    void (*job)(size_t index, void *context);
    void *context;
    struct log_scope log_scope;
};

unsigned parallel_cpus(void)
{
    struct cpuset allowed;
    return cpuset_get_affinity(&allowed) ? (unsigned)cpuset_count(&allowed) : 1;
}

static void *work(void *argument)
{
    struct batch *batch = argument;
    for (size_t index; (index = atomic_fetch_add(&batch->next, 1)) < batch->count;) {
        log_enter_scope(batch->log_scope);
        batch->job(index, batch->context);
    }
    return NULL;
}

void parallel_for(size_t count, unsigned threads, void (*job)(size_t index, void *context),
                  void *context)
{
    struct batch batch = {0, count, job, context, log_scope()};
    size_t wanted = threads ? threads : parallel_cpus();
    if (wanted > count)
        wanted = count;

    AUTO_FREE pthread_t *others = xcalloc(wanted, sizeof(*others));
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&others[started], NULL, work, &batch) == 0)
        started++;
    work(&batch);
    while (started)
        pthread_join(others[--started], NULL);
    log_enter_scope(batch.log_scope);
}
