#!/usr/bin/env bash
# How often `compare` and `try` are right on this machine. Each call is one slice, and adds a line for each try to RESULTS.
#
#   measuring.sh PERF-ADVISOR RESULTS CASE THREADS TRIES
#
# CASE is `unchanged`, `function` (a tenth slower, all in one function), `even` (a tenth slower everywhere),
# or `null` (`try` with eight experiments that change nothing). With PERF-ADVISOR and RESULTS alone, it only adds up.
set -euo pipefail
product=$(realpath "$1") results=$(realpath "$2") here=$(dirname "$(realpath "$0")")

prepare() {
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  cd "$folder"
  cp "$here/measuring.c" app.c
  git init -q
  git add app.c
  git -c user.name=benchmark -c user.email=benchmark@example.org commit -qm base
  $build
  # The fastest of three short runs says how many sweeps take a second.
  local least=$((1 << 60)) start
  for _ in 1 2 3; do
    start=$(date +%s%N)
    ./app 1000 >/dev/null
    least=$(($(date +%s%N) - start < least ? $(date +%s%N) - start : least))
  done
  sweeps=$((1000 * 1000000000 / least))
}

# `failed` is what a pull request would see.
compare() {
  local status=0 start=$SECONDS
  "$product" compare --base HEAD --build "$build" --fail-on medium -o /dev/null -- ./app "$sweeps" </dev/null 2>.git/log || status=$?
  ((status < 2)) || { cat .git/log >&2; exit 2; }
  local words=(passed failed)
  echo "$case $threads ${words[status]} $((SECONDS - start)) s: $(grep -Eo '[a-z]+ after [0-9]+ pairs.*' .git/log | tail -1)"
}

null() {
  mkdir -p .perf-advisor/rules
  printf 'id: idle\ntitle: Nothing\nwhen: "true"\nadvice:\n' >.perf-advisor/rules/idle.yaml
  printf '  - { text: Nothing., experiment: { env: { UNUSED: %s } } }\n' {1..8} >>.perf-advisor/rules/idle.yaml
  "$product" try --time-limit 30 --format json -- ./app $((sweeps / 10)) </dev/null 2>/dev/null |
    awk -F'"' -v start="null $threads" '$2 == "change" { is_null = $4 ~ /^UNUSED=.$/ } $2 == "pairs" { pairs = substr($3, 3) + 0 }
      $2 == "result" && is_null { print start, $4, "after", pairs, "pairs" }'
}

if (($# > 2)); then
  case=$3 threads=$4 build='cc -O2 -g -fopenmp app.c -o app'
  export OMP_NUM_THREADS=$threads
  prepare
  case $case in
  function) sed -i 's/RELAX_PERCENT 100/RELAX_PERCENT 120/' app.c ;;
  even) sed -i 's/_PERCENT 100/_PERCENT 110/' app.c ;;
  unchanged | null) ;;
  *) echo "unknown case $case" >&2; exit 2 ;;
  esac
  for _ in $(seq "$5"); do
    if [ "$case" = null ]; then null; else compare; fi | tee -a "$results"
  done
fi
echo "count case threads result"
cut -d' ' -f1-3 "$results" | sort | uniq -c
