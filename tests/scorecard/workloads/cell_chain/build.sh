#!/bin/sh
gcc -O3 -march=native -g main.c -o cell_chain
