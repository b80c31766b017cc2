id: unstable-runs
title: Repeated runs differ in time
kind: measurement
thresholds:
  max_variation: 10  # the slowest less the fastest, in percent of the median
applies: known(run.variation)
when: run.variation > max_variation
severity: low
seen: The slowest and the fastest repetition differ by {{ run.variation | percent }} of the median.
why: A gain or loss smaller than that cannot be seen in a single run.
advice:
  - text: Run on a node of your own[[{{ threads_moved }} with bound threads]], and compare medians of several runs.
verify: Repetitions should agree within a few percent.
tests:
  - fires: a noisy machine
    run: { variation: 25 }
    rows: [{ name: solve, share: 100 }]
  - silent: a quiet machine
    run: { variation: 2 }
    rows: [{ name: solve, share: 100 }]
  - fires: just enough
    run: { variation: 11 }
    rows: [{ name: solve, share: 100 }]
  - silent: a little less
    run: { variation: 9 }
    rows: [{ name: solve, share: 100 }]
