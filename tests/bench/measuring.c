// Two like phases. measuring.sh makes them slower by editing the percentages.
#include <stdio.h>
#include <stdlib.h>

#define RELAX_PERCENT 100
#define DIFFUSE_PERCENT 100
enum { CELLS = 1 << 14, STEPS = 10 };
static double field[CELLS], next[CELLS];

static inline __attribute__((always_inline)) void sweep(double weight, int begin, int end) {
  for (int i = begin; i < end; i++)
    next[i] = weight * (field[i - 1] + field[i + 1]) + (1 - 2 * weight) * field[i];
  __asm__ volatile("" ::: "memory");
}

#define PHASE(name, weight)                                          \
  __attribute__((noinline)) void name(int sweeps) {                  \
    _Pragma("omp parallel for") for (int half = 0; half < 2; half++) \
      for (int n = 0; n < sweeps; n++)                               \
        sweep(weight, 1 + half * (CELLS / 2 - 1), (half + 1) * (CELLS / 2) - half); \
  }
PHASE(relax, 0.25)
PHASE(diffuse, 0.125)

int main(int argc, char **argv) {
  long sweeps = atol(argv[1]);
  for (int i = 0; i < CELLS; i++)
    field[i] = i % 7;
  for (int step = 0; step < STEPS; step++) {
    relax(sweeps * RELAX_PERCENT / 100);
    diffuse(sweeps * DIFFUSE_PERCENT / 100);
  }
  printf("%.6f\n", next[5]);
}
