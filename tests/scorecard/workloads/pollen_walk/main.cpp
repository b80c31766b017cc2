#include <cstdio>
#include <random>

// How far one grain drifts in a few gusts.
static double drift(unsigned grain)
{
    std::mt19937 engine(grain);
    std::uniform_real_distribution<double> gust(0, 2);
    double x = 0;
    for (int k = 0; k < 8; k++)
        x += gust(engine);
    return x;
}

int main()
{
    const unsigned grains = 700000;
    double sum = 0;
    for (unsigned grain = 0; grain < grains; grain++)
        sum += drift(grain);
    std::printf("%.1f\n", sum / grains);
}
