#include <stdio.h>

enum { FACES = 512, STEPS = 5000000 };

static double u[FACES], v[FACES], w[FACES], x[FACES], y[FACES], z[FACES];

static void speeds(int n, double step)
{
    for (int i = 0; i < n; i++) {
        u[i] = x[i] / step;
        v[i] = y[i] / step;
        w[i] = z[i] / step;
    }
}

int main(void)
{
    for (int i = 0; i < FACES; i++)
        x[i] = y[i] = z[i] = i + 1;
    double sum = 0;
    for (int step = 1; step <= STEPS; step++) {
        speeds(FACES, 1 + 1e-6 * step);
        sum += u[7] + v[8] + w[9];
    }
    printf("%.6g\n", sum);
}
