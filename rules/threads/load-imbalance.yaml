# Fires when threads lose a notable part of the run in waiting for one that has more work, in code that several of them share.
# The advice depends on how the hottest such code is dealt out.
#
# To read it: `rows` are the selected functions, and `hottest` is the one with most time. `a except b` is `a` unless `b` is known to hold.
# A text in [[ ]] that opens with a condition is shown only where that holds. `perf-advisor rules fields` lists the names not defined here.
id: load-imbalance
title: Some threads get more work than others
area: balance
thresholds:
  min_lost_share: 8       # of the wall time
  min_imbalance: 1.25     # a function's slowest thread over its average one
  min_function_share: 2
  min_moving_share: 25    # of the wall time, in long waits for a different thread in each step
  min_wait_part: 0.33     # of the waiting, for the uneven code to count as its cause
# `ledger.waiting` is the percentage of all threads' time in which they wait for each other. Three of its parts matter here:
#   ledger.uneven_threads   waits for a thread that has more work in total: 33 if one of two threads works for 3 s and the other for 1 s.
#                           `uneven_wait` is the part of it that the rows cause
#   ledger.uneven_steps     long waits although the totals are even, because another thread is slowest in each step
#   ledger.barriers         brief waits that all threads share, which are overhead and not imbalance
let:
  # The slowest thread changes from one time step to the next.
  is_moving: ledger.uneven_steps >= min_moving_share
  # The project's functions in which one thread takes clearly longer than `even_seconds`, the time of each if all had the same part.
  uneven_code: own_code where share >= min_function_share and max_thread_seconds >= min_imbalance * even_seconds

  # The code that deals the work out: the hottest row if it is a parallel region's body, else its caller.
  dealer: if(hottest.outlined, hottest, hottest.callers.hottest)
  # The OpenMP constructs in that region, or in the caller's function.
  region_omp: if(hottest.outlined, hottest.omp, hottest.callers.hottest.function_omp)
  has_sections: region_omp has 'sections'
  # A loop stands directly under `omp single` or `master`.
  has_single_loop: region_omp has 'single-loop'
  # The hottest function is called from under one.
  is_under_single: hottest.is_in_single and not hottest.is_in_shared_loop
  is_dynamic: dealer.nest_omp has 'dynamic-schedule' and dealer.source matches '(?i)schedule'
  # The rows are a region's body (`outlined`), or the run has functions in which OpenMP threads wait (`omp_wait`).
  is_openmp: outlined or omp_wait.count > 0
  # With `nowait`, the next loop may rely on getting the same iterations.
  may_rely_on_static: dealer.function_source matches '(?i)nowait'
applies: is_threaded
# Where the slowest thread changes, no function is uneven in total, so the project's three hottest are taken.
# Code that runs on one thread alone is left to the rule `serial-section`.
select: (uneven_code + (hot_code where is_moving)) where not is_serial
# The percentage of the run that is lost, which also ranks the finding and gives the estimated speedup.
cost: ledger.uneven_threads + if(is_moving, ledger.uneven_steps, 0)
when: cost >= min_lost_share and (is_moving or uneven_wait >= min_wait_part * cost)
estimate: true
# It is sure where the report has each thread's own time, and that shows the imbalance.
confidence: { high: known(one_thread_percent) and not is_moving, medium: true }
# It replaces other rules' findings on poor scaling, and those on the OpenMP waits unless most of these are brief ones.
explains: [scaling]
covers: omp_wait where cost >= min_wait_part * ledger.waiting and ledger.barriers <= ledger.waiting / 2
# A bar for each thread's time, unless the bars would all be level.
thread_bars: rows where not rows.is_moving
columns: [max_thread_seconds, imbalance, threads]
# The lines to link to: the loop nest that has half of the hottest function's time, or else those of the three hottest functions.
locate:
  - { at: rows.hottest.children.hottest where share * 2 >= rows.hottest.share, extent: nest }
  - { at: 'top(rows, 3)', extent: nest }
  # Besides those, the calling loop that deals the work out, and the loops or regions at whose end the threads wait most.
  - { at: rows.hottest.callers.hottest where not rows.outlined, extent: nest, also: true }
  - { at: 'top(omp_wait.callers where share * 10 >= omp_wait.share, 3)', extent: omp, also: true }
seen: >-
  In {{ rows }}, the slowest thread works for {{ hottest.max_thread_seconds | seconds }} and the average thread for
  {{ hottest.even_seconds | seconds }}.[[{{ omp_wait.share >= 1 }} OpenMP waits take {{ omp_wait.share | percent }}.]][[{{ is_moving }}
  Each wait is long, so the work is uneven in each step, but not always on the same thread.]]
why: A parallel section ends when its slowest thread does. The others wait, whether they spin or sleep.

# A finding shows the first three steps that apply, from the top.
max_steps: 3
advice:
  # 1. One thread gets a whole piece of the work.
  - changes_results: only the order within a floating-point reduction
    steps:
      - when: has_sections
        text: >-
          Each `section` runs on one thread, so the longest sets the time. If no iteration of their loops uses what another writes, run the parts one
          after another, with the loops of each in parallel.
      - when: has_single_loop
        text: >-
          One thread runs the loop under `single` or `master` while the others wait. If no iteration uses what another writes, share it out with `omp
          {{ if(is_fortran, 'do', 'for') | plain }}`, with a `reduction` for each sum.
      - when: is_under_single
        # Not if threads would race in its loop, as in x[i] += x[i-1] or x[near[i]] += y[i]. In doubt, `race_check` is a sentence of warning.
        except: dependence == 'carried' or dependence_cause in ['gather', 'scatter']
        text: >-
          {{ race_check | plain }}{{ hottest }} is called under `single`, so one thread runs it while the others wait. Have all threads call it, and
          share out its loop[[ in line {{ loop_line }}]] with `omp {{ if(is_fortran, 'do', 'for') | plain }}`[[ and {{ reduction_clauses }} on a
          shared variable]]. Keep its other statements under `single`.

  # 2. The threads share a loop, but get parts of different cost.
  - changes_results: only the order within a floating-point reduction
    steps:
      # `uneven_bound` is known for a nest like  for (i...) for (j = 0; j < i; j++)
      - when: is_openmp
        except: has_sections or is_dynamic or is_under_single
        text: >-
          [[{{ may_rely_on_static }}If the loop has `nowait`, remove that first, since threads will get other iterations than in the next loop.
          ]][[{{ outlined }}The inner loop depends on {{ uneven_bound }}, so iterations differ in cost. ]]Hand the iterations[[{{ outlined }} of the
          loop over {{ loop_counter }}]] out as threads become free, with `schedule(dynamic, 4)`. If four iterations take under some microseconds,
          choose a larger chunk.
      - when: is_dynamic
        text: The iterations are handed out dynamically already. Use a smaller chunk, or start with the longest iterations.
      - when: not is_openmp
        text: Split the work by its cost and not by its count, or cut it into many small pieces that threads take from a shared counter.
      # Nothing in the source shows why the parts differ.
      - except: has_sections or has_single_loop or is_under_single or known(dealer.uneven_bound)
        text: If there are hardly more iterations than threads, share out a longer loop in which no iteration uses what another writes.
unless: >-
  All iterations cost the same. Then some threads run on slower or shared cores, or far from their memory.[[{{ threads_moved }} They moved between cores:
  bind them with `OMP_PROC_BIND=close OMP_PLACES=cores`.{{ binding_caution | plain }}]]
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
  - fires: just enough, in two functions
    run: { wall_seconds: 2 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [13, 22] }
      - { name: trim._omp_fn.0, per_thread: [0.5, 2.5] }
      - { name: rest._omp_fn.0, per_thread: [25.5, 25.5] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [11, 0] }
    says: '`trim`'
    gain: 11
    explains: [omp-barrier-wait]
  - silent: a little less
    run: { wall_seconds: 2 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [8, 15] }
      - { name: rest._omp_fn.0, per_thread: [35, 35] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [7, 0] }
  - silent: only a tiny function is clearly uneven
    run: { wall_seconds: 2 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [36, 48.5] }
      - { name: trim._omp_fn.0, per_thread: [0.3, 1.5] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [13.7, 0] }
  - fires: a tiny uneven function is not named
    run: { wall_seconds: 2 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [5, 15] }
      - { name: trim._omp_fn.0, per_thread: [0.3, 1.5] }
      - { name: rest._omp_fn.0, per_thread: [33.5, 33.5] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [11.2, 0] }
    never_says: trim
  - fires: half of the wait is for one uneven function
    run: { wall_seconds: 2 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [2, 10] }
      - { name: rest._omp_fn.0, per_thread: [32, 40] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [16, 0] }
  - silent: little of the wait is for the uneven function
    run: { wall_seconds: 2 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [2, 6] }
      - { name: rest._omp_fn.0, per_thread: [32, 44] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [16, 0] }
  - silent: long waits that are not much of the run
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [11, 11], stay_percent: 92 }
      - { name: step._omp_fn.0, per_thread: [39, 39] }
  - fires: a triangular nest
    run: { wall_seconds: 3, cpu_seconds: 4 }
    rows:
      - { name: cov._omp_fn.0, per_thread: [25, 75] }
      - { loop: 'a.c:3-5', share: 100 }
    sources:
      a.c: |
        void cov(int n, double c[n][n]) {
        #pragma omp parallel for
          for (int i = 0; i < n; i++)
            for (int j = 0; j < i + 1; j++)
              c[i][j] = 0;
        }
    says: The inner loop depends on `i + 1`
