#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { READINGS = 1 << 19, PASSES = 500 };

static uint64_t state = 88172645463325252u;

static uint64_t next(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static long select_spikes(long n, const int *reading, int limit, int *kept)
{
    long count = 0;
    for (long i = 0; i < n; i++)
        if (reading[i] > limit)
            kept[count++] = reading[i];
    return count;
}

int main(void)
{
    int *reading = malloc(READINGS * sizeof *reading), *kept = malloc((READINGS + 1) * sizeof *kept);
    for (long i = 0; i < READINGS; i++)
        reading[i] = next() % 1000;
    long sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += select_spikes(READINGS, reading, 450 + pass % 100, kept) + kept[pass];
    printf("%ld\n", sum);
}
