#!/bin/sh
gcc -O3 -march=native -fno-inline -g main.c -o tracer_decay
