#include <cstdio>
#include <fstream>
#include <string>

static long count_gc(const char *path)
{
    std::ifstream in(path, std::ios::binary);
    long gc = 0;
    char base;
    while (in.get(base))
        gc += (base == 'G') | (base == 'C');
    return gc;
}

int main()
{
    const char *path = "genome.txt";
    std::string genome(4 << 20, 'A');
    for (size_t i = 0; i < genome.size(); i++)
        genome[i] = "ACGT"[i * 2654435761u >> 13 & 3];
    std::ofstream(path) << genome;
    long gc = 0;
    for (int pass = 0; pass < 60; pass++)
        gc += count_gc(path);
    std::printf("%ld\n", gc);
    std::remove(path);
}
