#!/bin/sh
gcc -O2 -fno-inline -g main.c -o channel_gain
