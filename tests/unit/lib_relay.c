/* Items of many sizes arrive whole and in order, and a drain leaves none behind. */
#include <stdint.h>

#include "lib/relay.h"
#include "tests/unit/check.h"

#define ITEMS 100000

static size_t size_of_item(uint64_t number)
{
    return number % 5000 ? 9 + number * 37 % 900 : RELAY_ITEM_LIMIT;
}

static void produce(struct relay *relay, void *consumed)
{
    for (uint64_t number = 0; number < ITEMS; number++) {
        if (number % 30011 < 2) {
            relay_drain(relay);
            CHECK(*(uint64_t *)consumed == number);
        }
        uint64_t *item = relay_add(relay, size_of_item(number));
        memset(item, (int)(number & 0xff), size_of_item(number));
        *item = number;
    }
}

static void consume(const void *item, void *consumed)
{
    uint64_t number = (*(uint64_t *)consumed)++;
    CHECK(*(const uint64_t *)item == number);
    CHECK(((const uint8_t *)item)[size_of_item(number) - 1] == (number & 0xff));
}

int main(void)
{
    uint64_t consumed = 0;
    relay_run(produce, &consumed, consume, &consumed);
    CHECK(consumed == ITEMS);
    return check_status();
}
