id: omp-barrier-wait
title: Threads wait at OpenMP barriers
area: scaling
thresholds: { min_share: 6, medium_share: 12, high_share: 40, removable: 0.5 }
let:
  notable_imbalance: 1.1
  between_regions: (rows where name == 'gomp_barrier_wait_end' or name == 'gomp_barrier_wait').share
  inside_regions: max((rows where name matches '^gomp_team_barrier').share, barrier_wait ?? 0)
applies: uses_openmp
select: omp_wait
when: share >= min_share
# A wait is a symptom, so a finding with a known cause of the same size comes first.
gain: share * removable
severity: { high: share >= high_share, medium: share >= medium_share }
confidence: medium
explains: [poor-scaling]
columns: [max_thread_seconds, threads]
locate:
  # Only the first thread's stack shows where a region ends.
  - { at: top_callers, extent: omp }
  - { at: 'top(own_code where share >= 1 and outlined and share * 5 >= own_code.hottest.share, 3)', candidate: true }
  - { at: hot_code, candidate: true }
seen: >-
  {{ share | percent }} of the time is spent waiting in the OpenMP runtime[[{{ inside_regions >= 1 }}:
  {{ inside_regions | percent }} at barriers inside parallel regions, which threads reach at different times]][[{{ inside_regions >= 1 and between_regions >= 1 }},
  and {{ between_regions | percent }} between regions]].
why: >-
  Waiting is a symptom. Its cause is uneven work, serial code, very small regions or shared cores, and this report does not
  single one out.
max_steps: 3
advice:
  - when: family('atomic', 'omp-lock', 'mutex').share >= min_share
    text: Fix the contention first. It delays threads unevenly, so these waits may be its consequence.
  - when: not known(one_thread_percent)
    text: >-
      Get each thread's time, which tells the causes apart: give {{ if(run.profiler == 'maqao', 'the whole experiment directory', '`perf.data` or the output of `perf script`') | plain }}.
  - when: known(one_thread_percent) and hot_code.hottest.imbalance >= notable_imbalance
    text: >-
      In {{ hot_code.hottest }} the slowest thread takes {{ hot_code.hottest.imbalance | times }} the average. If the work is even, the cores are not, as with
      performance and efficiency cores: use one kind, or `schedule(dynamic)` with a large chunk.
    changes_results: only the order within a floating-point reduction
  - when: threads_moved and ranks == 1
    except: env('OMP_PROC_BIND') != ''
    text: The threads moved between cores. Bind them with `OMP_PROC_BIND=close OMP_PLACES=cores`, on cores that nothing else uses.
    changes_results: false
    experiment: { env: { OMP_PROC_BIND: close, OMP_PLACES: cores } }
  - when: known(hot_code.needless_barrier_line)
    text: >-
      If arrays with different names do not overlap, end the loop in line {{ hot_code.needless_barrier_line }}, in {{ hot_code.hottest.name }}, with `nowait`. Neither it nor the
      next loop writes an array that the other uses.
    changes_results: only if the arrays do overlap, and then they are wrong
  - when: known(one_thread_percent)
    text: Record it again with half as many threads, and give both reports. If it is about as fast, each parallel loop has too little work for this many.
unless: Other work shared the cores. `OMP_WAIT_POLICY=passive` is no fix, since it removes the samples and not the delay.
verify: Judge any change by wall time, not by this share.
tests:
  - fires: waits in libgomp
    rows:
      - { name: gomp_team_barrier_wait_end, module: libgomp.so.1, share: 12 }
      - { name: gomp_barrier_wait_end, module: libgomp.so.1, share: 4 }
    says: 16.0%
  - silent: a library call whose stack skips the body of the region
    rows:
      - { name: __exp_finite, module: libamath.so, share: 30, category: omp, stack: [gomp_thread_start in libgomp.so.1] }
      - { name: main._omp_fn.0, share: 70 }
  - silent: small waits, and outlined code that is the user's
    rows:
      - { name: 'kmp_flag_64<false, true>::wait(kmp_info*, int, void*)', module: libiomp5.so, share: 4 }
      - { name: main._omp_fn.0, share: 96 }
  - fires: just enough
    rows: [{ name: unknown_function, module: libgomp.so.1, share: 6.6 }]
    severity: low
    gain: 3
  - silent: a little less
    rows: [{ name: unknown_function, module: libgomp.so.1, share: 5.4 }]
  - fires: a medium share
    rows: [{ name: unknown_function, module: libgomp.so.1, share: 21 }]
    severity: medium
  - fires: more threads only wait more
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: push, share: 100, threads: 1 }] }
    run: { wall_seconds: 6, threads: 4 }
    rows:
      - { name: push, share: 40 }
      - { name: unknown_function, module: libgomp.so.1, share: 60 }
    severity: high
    explains: [poor-scaling]
  - fires: two loops in a row that share no written array
    rows:
      - { name: step._omp_fn.0, share: 70 }
      - { loop: 'a.c:5', share: 70 }
      - { name: unknown_function, module: libgomp.so.1, share: 30 }
    sources:
      a.c: |
        void step(int n, double *u, double *v) {
        #pragma omp parallel
          {
        #pragma omp for
            for (int i = 0; i < n; i++) u[i] *= 2;
        #pragma omp for
            for (int i = 0; i < n; i++) v[i] *= 2;
          }
        }
    says: end the loop in line 5, in `step`, with `nowait`
  - fires: without the source, no barrier is called needless
    rows: [{ name: unknown_function, module: libgomp.so.1, share: 30 }]
    never_says: nowait
