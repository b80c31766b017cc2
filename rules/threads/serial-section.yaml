id: serial-section
title: Serial code leaves the other threads idle
area: balance
thresholds:
  min_wall_share: 5       # of all serial functions together
  min_function_share: 0.5
  min_idle_part: 0.25     # of the time that the serial code takes
  min_wait_part: 0.4      # of all waiting, to count as its cause
  high_gain: 25
  medium_gain: 12
  startup_seconds: 0.5    # longer serial code is no mere start-up, and matters at a smaller gain
let:
  # Code outside the parallel regions cannot cause the waits at barriers inside them.
  waits_elsewhere: not hottest.is_in_region and barrier_wait > omp_wait.share - barrier_wait
  causes_waits: if(waits_elsewhere, false, serial_wait >= min_wait_part * ledger.waiting)
applies: is_threaded
select: work where wall_share >= min_function_share and is_serial and module != 'kernel' and not (family in ['mpi', 'system'])
except:
  The other threads are busy meanwhile, as in a pipeline: rows.serial_wait < min_idle_part * rows.wall_share
when: wall_share >= min_wall_share
cost: wall_share
cost_seconds: max_thread_seconds
gain: serial_wait
estimate: true
severity:
  high: gain >= high_gain
  medium: gain >= medium_gain or gain >= min_wall_share and max_thread_seconds >= startup_seconds
confidence: { high: causes_waits and omp_wait.count > 0 or known(one_thread_percent), medium: true }
explains: [scaling, vectorization, scalar-math-calls]
covers: omp_wait where rows.causes_waits
columns: [max_thread_seconds, threads]
locate:
  - (rows where own and share * 10 >= rows.hottest.share) + (rows where not own).main_callers
seen: >-
  One thread[[{{ ranks > 1 }} of each process]] spends {{ max_thread_seconds | seconds }}, which is {{ cost | percent }} of the run, alone in
  {{ rows }}.[[{{ share * 2 < cost }} Averaged over all threads, that shows as only {{ share | percent }}.]]
  [[{{ omp_wait.share >= 1 and causes_waits }}It accounts for the OpenMP waits, {{ omp_wait.share | percent }}.]]
why: The other threads have nothing to do meanwhile. More threads shorten only the parallel part, so this share grows with them.
advice:
  - when: hottest.is_in_region
    text: >-
      This code is inside a parallel region, yet one thread runs it all. Look for `single`, `master`, an `if` or `num_threads` clause,
      or a loop with one iteration, and share its loops out with `omp {{ if(is_fortran, 'do', 'for') | plain }}`.
    changes_results: only the order within a floating-point reduction
  - text: Run the loops of this code in parallel too, with a `reduction` for each sum or maximum.
    changes_results: a floating-point reduction adds in another order
    example:
      c:
        before: |
          for (int i = 0; i < n; i++)
            sum += error(i);
        after: |
          #pragma omp parallel for reduction(+ : sum)
          for (int i = 0; i < n; i++)
            sum += error(i);
      fortran:
        before: |
          do i = 1, n
            total = total + error(i)
          end do
        after: |
          !$omp parallel do reduction(+:total)
          do i = 1, n
            total = total + error(i)
          end do
  - text: If each step needs the one before, as with one random-number stream, give each thread a stream of its own, or do this work less often.
    changes_results: true
unless: It is set-up that runs once, and production runs are much longer than this one.
verify: Profile again; this code should run on all threads, and the wall time should fall by up to {{ gain | percent }}.
tests:
  - fires: serial code that an average over threads hides
    run: { threads: 64, wall_seconds: 37 }
    rows:
      - { name: .omp_outlined., share: 92, threads: 64, max_thread_seconds: 34 }
      - { name: solver, share: 0.1, threads: 1, max_thread_seconds: 2.7 }
      - { name: __kmp_wait_template, module: libomp.so, share: 7, threads: 64 }
    says: It accounts for the OpenMP waits
    severity: medium
  - fires: a region that runs on one thread
    run: { wall_seconds: 2 }
    rows:
      - { name: filter._omp_fn.0, per_thread: [45, 0] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [5, 50] }
    says: inside a parallel region
  - silent: very uneven work that a parallel loop calls
    run: { wall_seconds: 2 }
    rows:
      - { name: settle, per_thread: [49, 1], stack: [advance._omp_fn.0] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [1, 49] }
  - silent: a pipeline whose threads are all busy
    run: { wall_seconds: 10 }
    rows:
      - { name: produce, per_thread: [48, 0] }
      - { name: consume, per_thread: [0, 48] }
      - { name: exchange, per_thread: [2, 2] }
  - silent: a program with one thread
    run: { threads: 1, wall_seconds: 10 }
    rows:
      - { name: solver, share: 100, threads: 1, max_thread_seconds: 10 }
  - not_checked: no figures for each thread
    rows:
      - { name: solver, share: 60 }
  - fires: two functions that are just enough together
    run: { wall_seconds: 10 }
    rows:
      - { name: setup, per_thread: [2.3, 0] }
      - { name: dump, per_thread: [0.3, 0] }
      - { name: step._omp_fn.0, per_thread: [47.4, 47.4] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 2.6] }
    severity: low
  - silent: a little less, beside a tiny function
    run: { wall_seconds: 10 }
    rows:
      - { name: setup, per_thread: [2.4, 0] }
      - { name: dump, per_thread: [0.2, 0] }
      - { name: step._omp_fn.0, per_thread: [47.4, 47.4] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 2.6] }
  - fires: what may be start-up in a short run
    run: { wall_seconds: 2 }
    rows:
      - { name: setup, per_thread: [10, 0] }
      - { name: step._omp_fn.0, per_thread: [40, 40] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 10] }
    severity: low
    gain: 10
  - fires: the same share of a longer run
    run: { wall_seconds: 3 }
    rows:
      - { name: setup, per_thread: [10, 0] }
      - { name: step._omp_fn.0, per_thread: [40, 40] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 10] }
    severity: medium
  - fires: a larger share of a short run
    run: { wall_seconds: 1 }
    rows:
      - { name: setup, per_thread: [13, 0] }
      - { name: step._omp_fn.0, per_thread: [37, 37] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 13] }
    severity: medium
  - fires: half of the run
    run: { wall_seconds: 1 }
    rows:
      - { name: setup, per_thread: [26, 0] }
      - { name: step._omp_fn.0, per_thread: [24, 24] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 26] }
    severity: high
  - fires: it is half of all waiting
    run: { wall_seconds: 2 }
    rows:
      - { name: setup, per_thread: [10, 0] }
      - { name: step._omp_fn.0, per_thread: [35, 35] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [5, 15] }
    explains: [omp-barrier-wait]
  - fires: it is a third of all waiting
    run: { wall_seconds: 2 }
    rows:
      - { name: setup, per_thread: [10, 0] }
      - { name: step._omp_fn.0, per_thread: [30, 30] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [10, 20] }
    leaves: [omp-barrier-wait]
  - silent: a pipeline whose second thread is idle at times
    run: { wall_seconds: 6, cpu_seconds: 10 }
    rows:
      - { name: produce, per_thread: [60, 0] }
      - { name: consume, per_thread: [0, 40] }
      - { name: exchange._omp_fn.0, per_thread: [1, 1] }
  - fires: a second thread that is mostly idle
    run: { wall_seconds: 8.1, cpu_seconds: 10 }
    rows:
      - { name: produce, per_thread: [80, 0] }
      - { name: consume, per_thread: [0, 18] }
      - { name: exchange._omp_fn.0, per_thread: [1, 1] }
