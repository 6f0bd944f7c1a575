/* turbostat_log CORES INTERVALS: prints a log of a two-package machine with that many cores in
 * each package and two threads in each core. The values are seeded random numbers. */
#include <stdio.h>
#include <stdlib.h>

static double between(double low, double high)
{
    return low + (high - low) * drand48();
}

/* A quarter of the CPUs are idle, a quarter saturated. */
static void print_thread(int cpu)
{
    static const double least[] = {0, 97, 1, 1}, most[] = {0, 100, 80, 30};
    double busy = between(least[cpu % 4], most[cpu % 4]), active = busy > 0;
    double mhz = active ? between(2400, 3500) : 800;
    double shallow = active * (100 - busy) * between(0, 0.2);
    double wakeups = active * (100 - busy) * between(5, 40);
    printf("\t%.0f\t%.2f\t%.0f\t2000\t%.2f\t%.0f\t0\t%.0f\t%.0f\t%.0f\t0.00\t%.2f\t%.2f\t%.2f",
           mhz * busy / 100, busy, mhz, active * between(0.3, 2.8), busy * between(10, 90),
           wakeups / 50, wakeups / 3, wakeups, shallow, 100 - busy - shallow, shallow);
}

static void print_core(int cpu)
{
    printf("\t%.2f\t%.0f\t0", cpu % 4 ? between(0, 90) : 90, between(50, 54));
}

static void print_package(void)
{
    printf("\t%.0f\t0.00\t0.00\t%.2f\t%.2f\t0.00\t0.00\t2400", between(55, 62), between(150, 330),
           between(8, 30));
}

static void print_table(int cores, double time)
{
    puts("usec\tTime_Of_Day_Seconds\tPackage\tCore\tCPU\tAPIC\tX2APIC\tAvg_MHz\tBusy%\tBzy_MHz\t"
         "TSC_MHz\tIPC\tIRQ\tSMI\tPOLL\tC1\tC2\tPOLL%\tC1%\tC2%\tCPU%c1\tCPU%c6\tCoreTmp\tCoreThr\t"
         "PkgTmp\tPkg%pc2\tPkg%pc6\tPkgWatt\tRAMWatt\tPKG_%\tRAM_%\tUncMHz");
    printf("%5d\t%.6f\t-\t-\t-\t-\t-", 40 * cores, time + 4 * cores * 1e-5);
    print_thread(2);
    print_core(2);
    print_package();
    for (int row = 0; row < 4 * cores; row++) {
        int package = row / (2 * cores), core = row / 2 % cores, thread = row % 2;
        int cpu = (2 * thread + package) * cores + core;
        printf("\n%5.0f\t%.6f\t%d\t%d\t%d\t%d\t%d", between(5, 60), time + row * 1e-5, package,
               core, cpu, cpu % 256, cpu);
        print_thread(cpu);
        if (!thread)
            print_core(cpu);
        if (!thread && !core)
            print_package();
    }
    putchar('\n');
}

int main(int argc, char *argv[])
{
    if (argc != 3) {
        fputs("usage: turbostat_log CORES INTERVALS\n", stderr);
        return 2;
    }
    srand48(1);
    for (int interval = 1; interval <= atoi(argv[2]); interval++)
        print_table(atoi(argv[1]), 1790000000 + interval * 1.003);
    return 0;
}
