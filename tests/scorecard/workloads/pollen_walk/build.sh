#!/bin/sh
g++ -std=c++17 -O2 -g -march=native main.cpp -o pollen_walk
