#include <stdio.h>

enum { RATES = 4096, STEPS = 150000 };

static double settle(double rate)
{
    double x = 0.3;
    for (int step = 0; step < STEPS; step++)
        x = rate * x * (1 - x);
    return x;
}

int main(void)
{
    double sum = 0;
    for (int i = 0; i < RATES; i++)
        sum += settle(2 + 0.9 * i / RATES);
    printf("%.6f\n", sum);
}
