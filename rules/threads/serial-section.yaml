id: serial-section
title: Serial code leaves the other threads idle
thresholds: { min_wall_share: 5 }
let:
  wall_share: min(100, 100 * max_thread_seconds / elapsed)
  # In a pipeline each function has one thread too, but no thread is idle.
  idle_percent: 100 - work.share * run.cpu_seconds / workers / elapsed
  causes_waits: 2 * unexplained_wait <= omp_wait.share and 3 * uneven_percent >= omp_wait.share and (hottest.is_in_region or 2 * (barrier_wait ?? 0) <= omp_wait.share)
applies: is_threaded
select: work where wall_share >= 0.5 and is_serial and module != 'kernel' and not (family in ['mpi', 'system'])
cost: wall_share
cost_seconds: max_thread_seconds
gain: cost * (1 - ranks / workers)
when: cost >= min_wall_share and (2 * idle_percent >= gain ?? true)
estimate: true
# In a short run, start-up alone is a few percent.
severity: { high: gain >= 25, medium: gain >= 12 or gain >= 5 and max_thread_seconds >= 0.5 }
confidence: { high: omp_wait.share * 2 >= gain or known(one_thread_percent), medium: true }
explains: [omp-barrier-wait, omp-region-overhead, poor-scaling, scalar-math-calls, loop-not-vectorized, low-vector-length-use, generic-target]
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
