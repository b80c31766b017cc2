#include <stdio.h>
#include <time.h>

enum { CELLS = 4096, STEPS = 5000 };
static double level[CELLS], inflow[CELLS];

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static double route(void)
{
    double spent = 0;
    for (int i = 0; i < CELLS; i++) {
        double start = now();
        level[i] += 0.01 * (inflow[i] - level[i] * level[i]);
        spent += now() - start;
    }
    return spent;
}

int main(void)
{
    double spent = 0, sum = 0;
    for (int i = 0; i < CELLS; i++)
        inflow[i] = 1 + i % 7;
    for (int step = 0; step < STEPS; step++)
        spent += route();
    for (int i = 0; i < CELLS; i++)
        sum += level[i];
    printf("%.6f\n", sum);
    return spent <= 0;
}
