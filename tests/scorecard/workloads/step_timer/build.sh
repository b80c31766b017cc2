#!/bin/sh
gcc -O3 -g -march=native main.c -o step_timer
