#include <stdio.h>
#include <stdlib.h>

typedef struct {
    long level, history[511];
} Channel;

static void mix(Channel *bank, int channels, long input)
{
    for (int channel = 0; channel < channels; channel++)
        bank[channel].level += input;
}

int main(int count, char **words)
{
    int channels = 47 + count;
    Channel *bank = calloc(channels, sizeof *bank);
    for (long tick = 0; tick < 1500000; tick++)
        mix(bank, channels, tick & 15);
    printf("%ld\n", bank[channels - 1].level);
}
