#!/bin/sh
gcc -O2 -march=native -fno-inline -g main.c -o logistic_scan
