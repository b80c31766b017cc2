# Fires when functions that only one thread of each process runs take a notable part of the wall time, while the other threads idle.
# The advice is about one loop of the hottest: share it among the threads if that is safe, and else say what stands in the way.
#
# To read it: `rows` are the selected functions, and `hottest` is the one with most time. `a except b` is `a` unless `b` is known to hold.
# A text in [[ ]] that opens with a condition is shown only where that holds. `perf-advisor rules fields` lists the names not defined here.
id: serial-section
title: Serial code leaves the other threads idle
area: balance
thresholds:
  min_wall_share: 5       # of all serial functions together
  min_function_share: 0.5
  min_idle_part: 0.25     # the other threads' waiting, over the time that the serial code takes
  min_wait_part: 0.4      # of all waiting, for the serial code to count as its cause
  high_gain: 25
  medium_gain: 12
  startup_seconds: 0.5    # longer serial code is no mere start-up, and matters at a smaller gain
  min_trips: 1000         # a loop with fewer iterations, and none inside it, is too brief for threads
# If one of 4 threads works alone for 2 s of a 10 s run:
#   wall_share      20   the percentage of the wall time for which the rows run
#   serial_wait     15   the percentage of all threads' time that is lost in waiting for them: 3 × 2 s of 40 s
#   ledger.waiting  15   the same for all waits among threads, so it is larger if there are others
#   omp_wait             the functions in which OpenMP threads wait; `barrier_wait` is their share at barriers inside a region
let:
  # Code outside the parallel regions cannot cause the waits at barriers inside them.
  waits_elsewhere: not hottest.is_in_region and barrier_wait > omp_wait.share / 2
  causes_waits: serial_wait >= min_wait_part * ledger.waiting except waits_elsewhere
  # The hottest function is itself the body of a parallel region, and its directive can limit the threads.
  has_limiting_clause: hottest.outlined and hottest.source matches '(?i)omp +parallel.*\b(if|num_threads) *[(]'

  # The hottest function's main loop is too brief for threads.
  is_brief: hottest.children.hottest.innermost and hottest.children.hottest.trip_count < min_trips
  # The code whose loop the threads would share: the hottest function, or its caller if its own loop is brief or was not found.
  code: if((is_brief or not known(loop_line)) and known(hottest.callers.loop_line), hottest.callers.hottest, hottest)
  # A word for the way in which one iteration of that loop uses what another writes. The steps below have examples.
  tie: code.dependence_cause
  # Threads would race: the source shows such a use, or a subscript as in x[near[i]] allows one in a read (gather) or a write (scatter).
  is_racy: code.dependence == 'carried' or tie in ['gather', 'scatter']
  # It updates an array in place from that array's other elements.
  is_sweep: tie == 'gather' or tie == 'recurrence' and known(code.dependence_distance)
applies: is_threaded
# `work` is every function that does not wait. One `is_serial` if one thread of each process has 95% of its time, and no parallel loop deals it out.
select: work where wall_share >= min_function_share and is_serial and module != 'kernel' and not (family in ['mpi', 'system'])
# Reasons to stay silent.
except:
  The other threads are busy meanwhile, as in a pipeline: rows.serial_wait < min_idle_part * rows.wall_share
when: wall_share >= min_wall_share

# `cost` is the time that the finding is about. `gain` is what a fix could win, which ranks it and gives the estimated speedup.
cost: wall_share
cost_seconds: max_thread_seconds
gain: serial_wait
estimate: true
severity:
  high: gain >= high_gain
  medium: gain >= medium_gain or gain >= min_wall_share and max_thread_seconds >= startup_seconds
# It is sure where the OpenMP waits bear it out, or the report has each thread's own time.
confidence: { high: causes_waits and omp_wait.count > 0 or known(one_thread_percent), medium: true }
# Other rules' findings that this one replaces: on poor scaling, and on this code's own speed, since threads gain more than vectors.
explains: [scaling, vectorization, scalar-math-calls]
# Findings on the OpenMP waits go too, if this code causes them.
covers: omp_wait where rows.causes_waits
columns: [max_thread_seconds, threads]
# The lines to link to: the project's functions with at least a tenth of the hottest one's time, and the calls of library functions.
locate:
  - (rows where own and share * 10 >= rows.hottest.share) + (rows where not own).main_callers
seen: >-
  One thread[[{{ ranks > 1 }} of each process]] spends {{ max_thread_seconds | seconds }}, which is {{ cost | percent }} of the run, alone in
  {{ rows }}.[[{{ share * 2 < cost }} Averaged over all threads, that shows as only {{ share | percent }}.]]
  [[{{ omp_wait.share >= 1 and causes_waits }}It accounts for the OpenMP waits, {{ omp_wait.share | percent }}.]]
why: The other threads have nothing to do meanwhile. More threads shorten only the parallel part, so this share grows with them.

# A finding shows the first three steps that apply, and only one from each `first_of`. The examples are bodies of a loop over `i`.
# `race_check` and `further_race_check` are a sentence "First make sure that...", or empty if the source leaves no doubt.
# `omp_clauses` are the `private` and `reduction` clauses that the loop needs.
max_steps: 3
advice:
  # 1. The code is parallel already, but a clause keeps it on one thread.
  - when: has_limiting_clause
    text: An `if` or `num_threads` clause can keep this parallel region on one thread. Remove it, or change it so that work of this size gets all threads.
    changes_results: only the order within a floating-point reduction

  # 2. No race is known, so share the loop out.
  - except: is_racy or has_limiting_clause
    changes_results: a floating-point reduction adds in another order
    first_of:
      - when: hottest.is_in_region
        text: >-
          {{ code.race_check | plain }}This code is inside a parallel region, yet one thread runs it all. Take it out of any `single` or `master`,
          have all threads reach it, and share out its loop[[ in line {{ code.loop_line }}]] with
          {{ if(is_fortran, '!$omp do', '#pragma omp for') + code.omp_clauses }}. Keep its other statements under `single`.
        changes_results: only the order within a floating-point reduction
      # Two ties are only doubts: 'call' is y[i] = react(i);  and 'scratch' is work[0] = x[i]; x[i] = work[0] * work[0];
      - when: known(code.loop_line)
        text: >-
          {{ code.race_check | plain }}[[{{ tie == 'call' }}That includes what {{ code.other_call }} does. ]][[{{ tie == 'scratch' }}Each thread needs
          its own copy of scratch data such as {{ code.dependence_write }}, so declare or allocate it inside the loop.
          ]][[{{ not known(code.loop_counter) }}Give the loop a counter and a fixed bound. ]]Put
          {{ if(is_fortran, '!$omp parallel do', '#pragma omp parallel for') + code.omp_clauses }} above the loop[[ over {{ code.loop_counter }}]] in
          line {{ code.loop_line }}, in {{ code.name }}.
      - text: >-                                  # no loop was found in the source
          {{ code.race_check | plain }}Then share the loops of this code among the threads, with a `reduction` for each sum or maximum.

  # 3. Threads would race, so say what must change first.
  - when: is_racy
    first_of:
      - when: is_sweep                            # x[i] += x[near[i]];  or  x[i] += x[i-1];
        steps:
          - text: >-
              The loop in line {{ code.loop_line }} updates in place: it writes {{ code.dependence_write }} and reads {{ code.dependence_read }},
              which other iterations {{ if(tie == 'gather', 'can write', 'write') | plain }}. Sharing it among threads as it stands is a data race. If
              it is a relaxation sweep, colour large blocks of consecutive points, such as planes, so that none reads another of its own colour;
              single points would use the cache badly. Share out the blocks of one colour at a time, and sweep each in order. A backward sweep must
              take the same colours and points in reverse.
            changes_results: the points are updated in another order, so a solver can need more iterations
          - text: If the program can use MPI, run a rank on each core in place of threads. Each rank then sweeps its own part of the data.
            changes_results: ranks see older values at their borders, so a solver can need more iterations
      - when: tie in ['scatter', 'shared-sum']    # a[col[i]] += b[i];  or  s->total += a[i];
        text: >-
          {{ code.further_race_check | plain }}Several iterations can write the same {{ code.dependence_write }}, so sharing the loop in line
          {{ code.loop_line }} as it stands is a data race. If they only add to it, give each thread a copy of its own and add the copies up
          afterwards. Otherwise colour the iterations, so that no two of a colour write one element.
        changes_results: a floating-point sum adds in another order
      - when: tie == 'random'                     # a[i] = rand();
        text: >-
          {{ code.further_race_check | plain }}{{ code.dependence_write }} draws from one stream, in order. Give each thread a generator and a seed of
          its own, and only then share out the loop in line {{ code.loop_line }}.
        changes_results: the random numbers differ
      - text: >-                                  # any other; 'second-counter' is  x[i] = place; place += 0.5;
          {{ code.further_race_check | plain }}The loop in line {{ code.loop_line }} cannot be shared as it stands, because of
          {{ code.dependence_write }} in line {{ code.dependence_write_line }}.[[{{ tie == 'second-counter' }} Work that out from
          {{ code.loop_counter }} in each iteration, and then share the loop.]][[{{ tie != 'second-counter' }} If part of its work does not depend
          on that, move that part into a loop of its own, and share out only the new loop.]]
        changes_results: false

  # 4. No loop can be shared as it stands, so perhaps the work can be saved.
  - when: is_racy or not known(code.loop_line)
    except: is_sweep
    text: If it is a check or output that the next step does not need, do it less often.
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
    never_says: unknown
    severity: medium
  - fires: a region that runs on one thread
    run: { wall_seconds: 2 }
    rows:
      - { name: filter._omp_fn.0, per_thread: [45, 0] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [5, 50] }
    says: Keep its other statements under `single`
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
  - fires: an independent nest, with its own variables
    run: { wall_seconds: 2 }
    rows: &serial
      - { name: sweep, per_thread: [30, 0] }
      - { loop: 'a.c:3-6', share: 30 }
      - { name: step._omp_fn.0, per_thread: [20, 20] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 30] }
    sources:
      a.c: |
        double u[900][900], error;
        void sweep(int n, int j) {
          for (int i = 0; i < n; i++) {
            for (j = 0; j < n; j++)
              error += u[i][j];
          }
        }
    says: Put `#pragma omp parallel for private(j) reduction(+:error)` above the loop over `i` in line 3
    never_says: make sure
  - fires: a stride that could be 0 is made a condition
    run: { wall_seconds: 2 }
    rows: *serial
    sources:
      a.c: |
        double u[900];
        void sweep(int n, int step) {
          for (int i = 0; i < n; i++) {
            double old = u[i * step];
            u[i * step] = old + 1;
          }
        }
    says: First make sure that the strides and sizes in its subscripts are positive
  - fires: a sweep in place is never told to run in parallel
    run: { wall_seconds: 2 }
    rows: *serial
    sources:
      a.c: |
        double x[900], weight[900][9]; int near[900][9];
        void sweep(int n) {
          for (int i = 0; i < n; i++) {
            for (int j = 0; j < 9; j++)
              x[i] += weight[i][j] * x[near[i][j]];
          }
        }
    says: it writes `x[i]` and reads `x[near[i][j]]`
    never_says: parallel for
  - fires: a call that cannot be followed
    run: { wall_seconds: 2 }
    rows: *serial
    sources:
      a.c: |
        double x[900];
        void sweep(int n) {
          for (int i = 0; i < n; i++) {
            double y = react(i);
            x[i] = y;
          }
        }
    says: what another writes. That includes what `react` does. Put
  - fires: scratch data behind a pointer, which `private` would not copy
    run: { wall_seconds: 2 }
    rows: *serial
    sources:
      a.c: |
        double x[900];
        void sweep(int n, double *work) {
          for (int i = 0; i < n; i++) {
            work[0] = x[i];
            x[i] = work[0] * work[0];
          }
        }
    says: declare or allocate it inside the loop
    never_says: private
  - fires: a second counter
    run: { wall_seconds: 2 }
    rows: *serial
    sources:
      a.c: |
        double x[900];
        void sweep(int n, double place) {
          for (int i = 0; i < n; i++) {
            x[i] = place;
            place += 0.5;
          }
        }
    says: because of `place` in line 5. Work that out from `i`
  - fires: a brief loop leaves the threads to the loop that calls it
    run: { wall_seconds: 2 }
    rows:
      - &cell { name: cell, per_thread: [30, 0], stack: ['sweep at a.c:7'] }
      - { loop: 'a.c:2-3', share: 30, trip_count: 900 }
      - { name: step._omp_fn.0, per_thread: [20, 20] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 30] }
    sources: &cells
      a.c: |
        void cell(double *y, int m) {
          for (int k = 0; k < m; k++)
            y[k] *= 2;
        }
        void sweep(double **y, int n, int m) {
          for (int i = 0; i < n; i++)
            cell(y[i], m);
        }
    says: over `i` in line 6
  - fires: a longer one gets them itself
    run: { wall_seconds: 2 }
    rows:
      - *cell
      - { loop: 'a.c:2-3', share: 30, trip_count: 1100 }
      - { name: step._omp_fn.0, per_thread: [20, 20] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 30] }
    sources: *cells
    says: over `k` in line 2
