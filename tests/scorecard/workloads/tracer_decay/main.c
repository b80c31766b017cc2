#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 24 << 20, STEPS = 200 };

static void decay(long n, float *restrict level, const float *restrict source)
{
    for (long i = 0; i < n; i++)
        level[i] = 0.9f * level[i] + source[i];
}

int main(void)
{
    float *level = malloc(CELLS * sizeof *level), *source = malloc(CELLS * sizeof *source);
    for (long i = 0; i < CELLS; i++) {
        level[i] = 1;
        source[i] = i % 7;
    }
    for (int step = 0; step < STEPS; step++)
        decay(CELLS, level, source);
    printf("%g\n", level[CELLS - 2]);
}
