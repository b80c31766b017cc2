id: omp-task-overhead
title: OpenMP tasks are too small
thresholds:
  min_share: 15
  dominant_share: 30  # from here on it accounts for the findings on all other code
let:
  has_taskloop: main_callers.function_source matches '(?i)omp[ a-z]* taskloop'
applies: uses_openmp
select: family('omp-task')
when: share >= min_share
estimate: true
explains: [scaling, balance, lock-contention, allocation-churn]
covers: functions where rows.share >= dominant_share
locate:
  - { at: main_callers.function, omp: task }
  - main_callers
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time goes to creating and running tasks, in {{ rows }}.'
why: Each task is allocated, queued and scheduled. That takes longer than a task of a few hundred instructions does.
advice:
  - except: has_taskloop
    text: Stop creating tasks below a cut-off, such as a depth or a size, and call a plain serial version there.
    changes_results: false
  - except: not has_taskloop
    text: Give each `taskloop` a `grainsize` large enough that a task takes some tens of microseconds.
    changes_results: only the order within a floating-point reduction
unless: There are too few tasks, so that threads spend this time looking for one.
verify: Profile again; the task routines should be under {{ min_share | percent }}.
tests:
  - fires: task creation dominates
    rows:
      - { name: GOMP_task, module: libgomp.so.1, share: 40 }
  - silent: the ordinary entry of a region
    rows:
      - { name: __kmp_invoke_task_func, module: libomp.so, share: 20 }
  - fires: just enough, which does not account for the waits
    rows:
      - { name: GOMP_task, module: libgomp.so.1, share: 16 }
      - { name: unknown_function, module: libgomp.so.1, share: 20 }
    leaves: [omp-barrier-wait]
  - silent: a little less
    rows: [{ name: GOMP_task, module: libgomp.so.1, share: 14 }]
  - fires: so much that it does
    rows:
      - { name: GOMP_task, module: libgomp.so.1, share: 31 }
      - { name: unknown_function, module: libgomp.so.1, share: 20 }
    explains: [omp-barrier-wait]
