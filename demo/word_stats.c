/* word-stats [CPU_SECONDS], the demo's workload: counts the words of made-up texts, with one
 * avoidable hot spot. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define WORDS 20000
#define VOCABULARY 600

struct entry {
    uint64_t word;
    unsigned count;
};

static uint64_t text[WORDS];
static struct entry entries[VOCABULARY];
static size_t entry_count;

static uint64_t next_random(uint64_t *state)
{
    for (int round = 0; round < 12; round++) {
        *state ^= *state << 13;
        *state ^= *state >> 7;
        *state ^= *state << 17;
    }
    return *state;
}

static void invent_text(uint64_t *state)
{
    for (size_t i = 0; i < WORDS; i++)
        text[i] = next_random(state) % VOCABULARY;
}

static struct entry *linear_search(uint64_t word)
{
    for (size_t i = 0; i < entry_count; i++)
        if (entries[i].word == word)
            return &entries[i];
    entries[entry_count] = (struct entry){word, 0};
    return &entries[entry_count++];
}

static void count_words(void)
{
    entry_count = 0;
    for (size_t i = 0; i < WORDS; i++)
        linear_search(text[i])->count++;
}

static void rank_words(void)
{
    for (size_t i = 0; i < entry_count; i++) {
        for (size_t j = i + 1; j < entry_count; j++) {
            struct entry later = entries[j];
            if (later.count > entries[i].count) {
                entries[j] = entries[i];
                entries[i] = later;
            }
        }
    }
}

int main(int argc, char **argv)
{
    double cpu_seconds = argc > 1 ? strtod(argv[1], NULL) : 3;
    uint64_t state = 1;
    unsigned texts = 0;
    for (; (double)clock() < cpu_seconds * CLOCKS_PER_SEC; texts++) {
        invent_text(&state);
        count_words();
        rank_words();
    }
    printf("word-stats: ranked the %zu words of %u texts\n", entry_count, texts);
    return 0;
}
