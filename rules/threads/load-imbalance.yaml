id: load-imbalance
title: Some threads get more work than others
thresholds: { min_imbalance: 1.25, min_lost_share: 8, min_moving_share: 25 }
let:
  parallel_work: work where not is_serial
  # The slow thread changes from step to step, so the totals are even.
  is_moving: (has_long_waits and unexplained_wait >= min_moving_share and 3 * unexplained_wait >= 2 * omp_wait.share) ?? false
  region_source: if(hottest.outlined, hottest.source, hottest.callers.hottest.function_source)
  has_sections: region_source matches '(?i)omp +(parallel +)?sections' ?? false
  has_single: region_source matches '(?is)omp +(single|master|masked)[^\n]*\n\W*(do|for)\b' ?? false
applies: is_threaded
select: >-
  own_code where share >= 2 and not is_serial
  and (max_thread_seconds >= min_imbalance * even_seconds or is_moving and share * 3 >= own_code.hottest.share)
cost: if(is_moving, omp_wait.share, max(min(sum(rows, uneven_percent), omp_wait.share), parallel_work.uneven_percent))
# Uneven functions can make up for each other, so the waits or each thread's total must confirm it.
when: cost >= min_lost_share and (is_moving or sum(rows, uneven_percent) * 3 >= cost)
estimate: true
confidence: { high: known(one_thread_percent) and not is_moving, medium: true }
explains: [omp-barrier-wait, omp-region-overhead, poor-scaling]
covers: omp_wait where is_moving or 2 * unexplained_wait <= omp_wait.share and 3 * cost >= omp_wait.share
columns: [max_thread_seconds, imbalance, threads]
locate:
  - { at: rows.hottest.children.hottest where share * 2 >= rows.hottest.share, extent: nest }
  - { at: 'top(rows, 3)', extent: nest }
  # Unless it is a region's body, the work is dealt out by the loop that calls it.
  - { at: rows.hottest.callers.hottest where not rows.outlined, extent: nest, also: true }
  - { at: 'top(omp_wait.callers where share * 10 >= omp_wait.share, 3)', also: true }
seen: >-
  In {{ rows }}, the slowest thread works for {{ hottest.max_thread_seconds | seconds }} and the average thread for
  {{ hottest.even_seconds | seconds }}.[[{{ omp_wait.share >= 1 }} OpenMP waits take {{ omp_wait.share | percent }}.]][[{{ is_moving }}
  Each wait is long, so the work is uneven in each step, but not always on the same thread.]]
why: A parallel section ends when its slowest thread does. The others wait, whether they spin or sleep.
advice:
  - when: has_sections
    text: Each `section` runs on one thread, so the longest sets the time. Run the parts one after another, with the loops of each in parallel.
    changes_results: only the order within a floating-point reduction
  - when: has_single
    text: >-
      One thread runs the loop under `single` or `master` while the others wait. Share it out with
      `omp {{ if(is_fortran, 'do', 'for') | plain }}`, with a `reduction` for each sum.
    changes_results: only the order within a floating-point reduction
  - when: (outlined or omp_wait.count > 0) and not has_sections
    text: >-
      If iterations differ in cost, as in a triangular loop, hand them out as threads become free. Choose a chunk that takes
      at least some microseconds.
    changes_results: only the order within a floating-point reduction
    example:
      c:
        before: '#pragma omp parallel for schedule(static)'
        after: '#pragma omp parallel for schedule(dynamic, 4)'
      fortran:
        before: '!$omp parallel do schedule(static)'
        after: '!$omp parallel do schedule(dynamic, 4)'
  - when: not outlined and omp_wait.count == 0
    text: Split the work by its cost and not by its count, or cut it into many small pieces that threads take from a shared counter.
    changes_results: only the order within a floating-point reduction
  - text: If there are fewer iterations than threads, or only a few more, parallelize a longer loop.
    changes_results: only the order within a floating-point reduction
unless: >-
  All iterations cost the same. Then some threads run on slower or shared cores, or far from their memory: bind them with
  `OMP_PROC_BIND=close OMP_PLACES=cores`.{{ binding_caution | plain }}
verify: Profile again; the slowest thread should be within a tenth of the average.
tests:
  - fires: uneven work, although the waiting thread sleeps
    run: { wall_seconds: 3, cpu_seconds: 4 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [25, 75] }
    says: the slowest thread works for 3.00 s
  - fires: long waits, for another thread in each step
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [24, 24], stay_percent: 92 }
      - { name: step._omp_fn.0, per_thread: [26, 26] }
    says: not always on the same thread
  - silent: brief waits in many small regions
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [24, 24], stay_percent: 50 }
      - { name: step._omp_fn.0, per_thread: [26, 26] }
  - silent: even workers, and a first thread that only starts them
    run: { wall_seconds: 3, cpu_seconds: 6 }
    rows:
      - { name: worker, per_thread: [2, 49, 49] }
  - silent: two functions that make up for each other
    run: { wall_seconds: 3 }
    rows:
      - { name: left, per_thread: [35, 15] }
      - { name: right, per_thread: [15, 35] }
