id: shared-rand
title: rand() takes a lock for every number
limit: the lock of rand()
thresholds: { min_share: 12 }
select: family('rand')
when: share >= min_share
estimate: true
explains: [scaling, lock-contention, load-imbalance]
covers: work
locate:
  - main_callers
  - { at: hot_code, lines: &calls '\b(rand|random) *\(', candidate: true }
  - { at: sampled_code, lines: *calls, candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}[[{{ is_threaded }}, on {{ threads }} threads]].'
why: The C library keeps one generator for the whole process, behind a lock[[{{ is_threaded }}, so the threads take turns]].
advice:
  - text: Give each thread a generator of its own, with its own seed, in a local variable.
    changes_results: the random numbers differ
    example:
      c:
        before: double x = rand() / (double)RAND_MAX;
        after: |
          unsigned short state[3] = {1, seed, thread};   // once in each thread
          double x = erand48(state);
      cpp:
        before: double x = rand() / double(RAND_MAX);
        after: |
          std::mt19937_64 engine(seed + thread);   // once in each thread
          double x = (engine() >> 11) * 0x1p-53;
      fortran:
        before: x = rand()
        after: call random_number(x)
unless: It only fills the input of a benchmark.
verify: Profile again; `rand` and `random` should be gone.
tests:
  - fires: rand in a hot loop
    rows: [{ name: __random, module: libc.so.6, share: 45 }]
  - silent: a generator with its own state
    rows: [{ name: rand_r, module: libc.so.6, share: 45 }]
  - fires: just enough
    rows: [{ name: __random, module: libc.so.6, share: 13 }]
  - silent: a little less
    rows: [{ name: __random, module: libc.so.6, share: 11 }]
  - fires: the threads get unequal turns
    run: { wall_seconds: 2 }
    rows:
      - { name: __random, module: libc.so.6, per_thread: [25, 25] }
      - { name: walk._omp_fn.0, per_thread: [25, 8] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 17] }
    explains: [load-imbalance]
