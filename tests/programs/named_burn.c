/* named_burn SECONDS [jit]: uses that much CPU time in one function, whose name -DBURN=NAME sets.
 * With `jit` it runs a copy of the function in anonymous memory, named in a perf map. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef BURN
#define BURN burn
#endif

#define CODE_SIZE 256

typedef void burner(volatile long *counter);

__attribute__((noinline)) static void BURN(volatile long *counter)
{
    for (int i = 0; i < 1000000; i++)
        *counter += i;
}

static burner *generate(void)
{
    void *code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = code == MAP_FAILED ? NULL : fopen(path, "w");
    if (!map)
        return NULL;
    memcpy(code, (const void *)BURN, CODE_SIZE);
    __builtin___clear_cache(code, (char *)code + CODE_SIZE);
    fprintf(map, "%lx %x generated code\n", (unsigned long)code, CODE_SIZE);
    return fclose(map) == 0 ? (burner *)code : NULL;
}

int main(int argc, char **argv)
{
    burner *volatile run = argc > 2 ? generate() : BURN;
    if (argc < 2 || !run)
        return 2;
    double seconds = strtod(argv[1], NULL);
    volatile long counter = 0;
    while ((double)clock() / CLOCKS_PER_SEC < seconds)
        run(&counter);
    return 0;
}
