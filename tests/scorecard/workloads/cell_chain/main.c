#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1 << 20, PASSES = 8 };

typedef struct Cell {
    struct Cell *next;
    long mass, position[6];
} Cell;

static uint64_t state = 88172645463325252u;

static uint64_t next(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static long total_mass(const Cell *first)
{
    long total = 0;
    for (const Cell *cell = first; cell; cell = cell->next)
        total += cell->mass;
    return total;
}

int main(void)
{
    Cell *cells = malloc(CELLS * sizeof *cells);
    int *slot = malloc(CELLS * sizeof *slot);
    for (int i = 0; i < CELLS; i++) {
        int other = next() % (i + 1);
        slot[i] = slot[other];
        slot[other] = i;
    }
    for (int i = 0; i < CELLS; i++)
        cells[slot[i]] = (Cell){ i + 1 < CELLS ? &cells[slot[i + 1]] : NULL, i % 5 };
    long sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        sum += total_mass(&cells[slot[pass]]);
    printf("%ld\n", sum);
}
