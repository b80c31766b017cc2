id: omp-barrier-wait
title: Threads wait at OpenMP barriers
thresholds: { min_share: 6 }
let:
  between_regions: (rows where name == 'gomp_barrier_wait_end' or name == 'gomp_barrier_wait').share
  inside_regions: (rows where name matches '^gomp_team_barrier').share
applies: uses_openmp
select: omp_wait
when: share >= min_share
# A wait is a symptom, so a finding with a known cause of the same size comes first.
gain: share / 2
severity: { high: share >= 40, medium: share >= 12 }
confidence: medium
explains: [poor-scaling]
columns: [max_thread_seconds, threads]
locate:
  - main_callers
  - { at: 'top(own_code where outlined and share * 5 >= own_code.hottest.share, 3)', candidate: true }
  - { at: hot_code, candidate: true }
seen: >-
  {{ share | percent }} of the time is spent waiting in the OpenMP runtime[[{{ inside_regions > 0 and between_regions > 0 }}:
  {{ inside_regions | percent }} inside parallel regions and {{ between_regions | percent }} between them]].
why: >-
  Waiting is a symptom. Its cause is uneven work, serial code, very small regions or shared cores, and this report does not
  single one out.
advice:
  - when: family('atomic', 'omp-lock', 'mutex').share >= min_share
    text: Fix the contention first. It delays threads unevenly, so these waits may be its consequence.
  - when: not known(one_thread_percent)
    text: >-
      Get each thread's time, which tells the causes apart: give {{ if(run.profiler == 'maqao', 'the whole experiment directory', '`perf.data` or the output of `perf script`') | plain }}.
  - text: Bind the threads with `OMP_PROC_BIND=close OMP_PLACES=cores`, on cores that nothing else uses.
    changes_results: false
  - text: Where a loop does not need the results of the one before it, end that one with `nowait`.
    changes_results: only if the loops do depend on each other
unless: Other work shared the cores. `OMP_WAIT_POLICY=passive` is no fix, since it removes the samples and not the delay.
verify: Judge any change by wall time, not by this share.
tests:
  - fires: waits in libgomp
    rows:
      - { name: gomp_team_barrier_wait_end, module: libgomp.so.1, share: 12 }
      - { name: gomp_barrier_wait_end, module: libgomp.so.1, share: 4 }
    says: 16.0%
  - silent: small waits, and outlined code that is the user's
    rows:
      - { name: 'kmp_flag_64<false, true>::wait(kmp_info*, int, void*)', module: libiomp5.so, share: 4 }
      - { name: main._omp_fn.0, share: 96 }
