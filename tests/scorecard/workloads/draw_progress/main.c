#include <stdio.h>

enum { DRAWS = 1200000000 };

/* For a monitor to read. */
static _Atomic long latest;

int main(void)
{
    long hits = 0;
#pragma omp parallel for reduction(+ : hits)
    for (long draw = 0; draw < DRAWS; draw++) {
        hits += (draw * 2654435761 >> 13 & 7) == 0;
        __atomic_store_n(&latest, draw, __ATOMIC_RELAXED);
    }
    printf("%ld\n", hits);
}
