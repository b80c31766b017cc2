id: busy-machine
title: Other programs took the run's cores
kind: measurement
thresholds:
  min_preempted: 22     # percent of their time that threads wait for a CPU
  min_other_part: 0.75  # of that time in which other programs ran
  min_wait_share: 10
  min_seconds: 0.5      # of wall time
let:
  waits: family('omp-wait', 'scheduler', 'mpi')
  has_waits: waits.share >= min_wait_share
# One thread loses its core evenly, so its shares stay right.
applies: known(run.other_work_percent) and run.threads > 1 and run.wall_seconds >= min_seconds
when: run.preempted_percent >= min_preempted and run.other_work_percent >= min_other_part * run.preempted_percent
cost: run.preempted_percent
cost_seconds: cost * run.wall_seconds / 100
severity: { medium: has_waits }
explains: [scaling, balance, false-sharing, mpi-wait, omp-scheduling-overhead]
covers: functions where has_waits
spoils_comparison: true
evidence: waits
columns: [threads]
seen: >-
  Threads waited for a CPU for {{ cost | percent }} of their time, while other work used {{ run.other_work_percent | percent }} of the
  CPUs that they were allowed.
why: While one thread is off its core, the others wait for it. Those waits say nothing about the code, nor about how it was launched.
advice:
  - text: Record again when nothing else runs on these cores; `top` shows what does. Under Slurm, ask for `--exclusive`.
verify: In the new recording, about as many cores should be busy as there are threads.
tests:
  - fires: threads spin while one of them has lost its core
    run: { wall_seconds: 0.6, profiled_seconds: 0.45, cpu_seconds: 0.9, preempted_percent: 25, other_work_percent: 20 }
    rows:
      - { name: step._omp_fn.0, per_thread: [39, 39] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [11, 11] }
    says: other work used 20
    severity: medium
    explains: [omp-barrier-wait]
  - fires: a few waits
    run: { wall_seconds: 2, preempted_percent: 50, other_work_percent: 50 }
    rows:
      - { name: step._omp_fn.0, per_thread: [44, 44] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [6, 6] }
    severity: medium
  - fires: threads that hardly wait for each other
    run: { wall_seconds: 2, preempted_percent: 50, other_work_percent: 50 }
    rows:
      - { name: step._omp_fn.0, per_thread: [46, 46] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [4, 4] }
    severity: low
  - silent: the run's own threads had the cores
    run: { wall_seconds: 2, preempted_percent: 50, other_work_percent: 30 }
    rows: [{ name: step._omp_fn.0, per_thread: [50, 50] }]
  - silent: a little other work
    run: { wall_seconds: 2, preempted_percent: 18, other_work_percent: 18 }
    rows: [{ name: step._omp_fn.0, per_thread: [50, 50] }]
  - silent: a very short run
    run: { wall_seconds: 0.4, preempted_percent: 50, other_work_percent: 50 }
    rows: [{ name: step._omp_fn.0, per_thread: [50, 50] }]
