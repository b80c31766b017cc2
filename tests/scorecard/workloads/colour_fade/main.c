#include <stdio.h>
#include <stdlib.h>

enum { PIXELS = 2000, FRAMES = 400000 };

static void fade(int n, int bands, float *restrict pixel, const float *restrict target)
{
    for (int i = 0; i < n; i++)
        for (int band = 0; band < bands; band++)
            pixel[i * bands + band] = 0.5f * (pixel[i * bands + band] + target[band]);
}

int main(int count, char **words)
{
    int bands = 3 + count;
    float *pixel = calloc(PIXELS * bands, sizeof *pixel), target[8] = { 1, 2, 3, 4 };
    for (int frame = 0; frame < FRAMES; frame++)
        fade(PIXELS, bands, pixel, target);
    printf("%g\n", pixel[5]);
}
