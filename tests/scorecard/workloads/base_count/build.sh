#!/bin/sh
g++ -std=c++17 -O3 -g -march=native main.cpp -o base_count
