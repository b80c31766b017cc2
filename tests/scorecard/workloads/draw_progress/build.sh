#!/bin/sh
gcc -O2 -fopenmp -g main.c -o draw_progress
