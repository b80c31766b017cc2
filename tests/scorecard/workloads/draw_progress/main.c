#include <stdio.h>

enum { DRAWS = 1200000000 };

/* For a monitor, which needs no exact count. */
static volatile long progress;

int main(void)
{
    long hits = 0;
#pragma omp parallel for reduction(+ : hits)
    for (long draw = 0; draw < DRAWS; draw++) {
        hits += (draw * 2654435761 >> 13 & 7) == 0;
        progress++;
    }
    printf("%ld\n", hits);
}
