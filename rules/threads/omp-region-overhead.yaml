id: omp-region-overhead
title: Parallel regions are too small to pay for their barriers
area: scaling
thresholds:
  min_share: 30
  dominant_share: 60       # in brief waits, for a high confidence
  max_one_thread_time: 85  # percent of the present time that one thread would take, for advising one
let:
  # One thread would take this percentage of the wall time for the work of all.
  one_thread_time: (work where is_in_region).share * workers / ranks
applies: uses_openmp and is_threaded
select: omp_wait
# With imbalance or serial code, one thread hardly waits. Here all do, and briefly.
when: share >= min_share and ledger.barriers >= min_share
cost: share + family('scheduler').share
gain: ledger.barriers
estimate: true
confidence: { high: ledger.barriers >= dominant_share, medium: true }
explains: [omp-barrier-wait, poor-scaling, vectorization]
covers: outlined_code where rows.share >= dominant_share
columns: [max_thread_seconds, threads]
locate:
  - { at: 'top(outlined_code, 3)', omp: parallel }
  # Only the first thread's stack shows where a region ends.
  - { at: top_callers, extent: omp }
  - { at: 'top(outlined_code, 3)', extent: nest, candidate: true }
  - { at: hot_code, candidate: true }
seen: >-
  {{ cost | percent }} of the time is spent in the OpenMP runtime. Even the busiest of the {{ run.threads }} threads works for
  only {{ 100 - common_wait_percent | percent }} of its time, so the work is not merely uneven.
why: Starting a region and passing its barrier takes microseconds. A region that does about as little work gains nothing from threads.
advice:
  - when: one_thread_time <= max_one_thread_time
    text: >-
      Remove the directives from these loops, together with the `parallel` that starts their threads, since one thread would do their work sooner.
      An `if` clause helps less, as the runtime is still called.
    changes_results: only the order within a floating-point reduction
  - text: >-
      If no iteration of a loop around these regions reads or writes what another writes, move the directive to that loop, and make its
      work arrays, scalars and inner counters private. A loop over time steps is not such a loop.
    changes_results: only the order within a floating-point reduction
  - text: >-
      Put neighbouring loops in one `parallel` region, each under `omp {{ if(is_fortran, 'do', 'for') | plain }}` and with the code between them under `omp single`.
      Or use fewer threads for a problem of this size.
    changes_results: only the order within a floating-point reduction
unless: The cores were shared with other work, or a different thread is the slow one in each step.
verify: Run with `OMP_NUM_THREADS=1`. If that is about as fast, or faster, the regions are too small.
tests:
  - fires: all threads wait
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [42, 44] }
      - { name: step._omp_fn.0, per_thread: [8, 6] }
  - silent: long waits, for another thread in each step
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [24, 24], stay_percent: 92 }
      - { name: step._omp_fn.0, per_thread: [26, 26] }
  - silent: only one thread waits
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [38, 1] }
      - { name: step._omp_fn.0, per_thread: [12, 49] }
  - fires: just enough
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [16, 16] }
      - { name: step._omp_fn.0, per_thread: [34, 34] }
    gain: 32
    never_says: Remove the directive
    confidence: medium
    explains: [omp-barrier-wait]
  - silent: a little less
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [14, 14] }
      - { name: step._omp_fn.0, per_thread: [36, 36] }
  - fires: so much that the work in the regions does not matter
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [31, 31] }
      - { name: step._omp_fn.0, per_thread: [19, 19] }
      - { loop: 'a.c:1-3', share: 38, vectorization_ratio: 0 }
    confidence: high
    says: Remove the directive
    explains: [loop-not-vectorized]
