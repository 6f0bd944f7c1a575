#include "profile/address_space.h"

#include <string.h>

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    size_t low = 0, high = space->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    size_t count = space->mappings.count;
    VEC_RESERVE(&space->mappings, count + 2);
    struct mapping *all = space->mappings.items;
    size_t first = first_ending_after(space, mapping.start), past = first;
    while (past < count && all[past].start < mapping.end)
        past++;

    struct mapping pieces[3];
    size_t piece_count = 0;
    if (first < past && all[first].start < mapping.start) {
        pieces[piece_count] = all[first];
        pieces[piece_count++].end = mapping.start;
    }
    pieces[piece_count++] = mapping;
    if (first < past && all[past - 1].end > mapping.end) {
        struct mapping tail = all[past - 1];
        tail.offset += mapping.end - tail.start;
        tail.start = mapping.end;
        pieces[piece_count++] = tail;
    }
    memmove(all + first + piece_count, all + past, (count - past) * sizeof(*all));
    memcpy(all + first, pieces, piece_count * sizeof(*all));
    space->mappings.count = count - (past - first) + piece_count;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t at = first_ending_after(space, address);
    if (at == space->mappings.count || space->mappings.items[at].start > address)
        return NULL;
    return &space->mappings.items[at];
}

struct address_space address_space_copy(const struct address_space *space)
{
    struct address_space copy = {0};
    VEC_FOREACH (mapping, &space->mappings)
        VEC_PUSH(&copy.mappings, *mapping);
    return copy;
}

void address_space_free(struct address_space *space)
{
    VEC_FREE(&space->mappings);
}
