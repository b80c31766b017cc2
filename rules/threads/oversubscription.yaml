id: oversubscription
title: Threads had to share their cores
kind: measurement
thresholds: { max_cpu_percent: 78, min_wait_share: 10, min_seconds: 0.5 }
let:
  cpu_percent: 100 - ledger.unsampled
  waits: family('omp-wait', 'scheduler')
  has_too_many: workers > run.cpus and run.cpu_seconds >= 0.6 * run.cpus * run.wall_seconds
  all_threads_spin: ranks == 1 and omp_wait.share >= 2 * min_wait_share and common_wait_percent >= min_wait_share
applies: not run.is_one_thread and run.threads > 1
# A thread that spins wants its core. If it still got little of it, something else had the core.
when: >-
  waits.share + family('mpi').share >= min_wait_share and run.wall_seconds >= min_seconds and cpu_percent <= max_cpu_percent
  and (has_too_many ?? false or all_threads_spin)
cost: ledger.unsampled
severity: medium
confidence: { high: has_too_many, medium: true }
explains: [scaling, balance, false-sharing, mpi-wait, omp-scheduling-overhead]
covers: functions
spoils_comparison: true
evidence: waits + family('mpi')
columns: [threads]
seen: >-
  Even the busiest thread was on a CPU for only {{ cpu_percent | percent }} of the run[[, and {{ run.threads }} threads together
  used {{ run.cpu_seconds / run.wall_seconds }} CPUs]][[{{ has_too_many }} of the {{ run.cpus }} that the machine has]].
why: While one thread is off its core, the others wait for it. Those waits say nothing about the code.
advice:
  - when: has_too_many
    text: Start at most one thread for each core. Ranks times `OMP_NUM_THREADS` must not exceed the cores that the job has.
    changes_results: only the order within floating-point reductions
  - text: >-
      Record again on idle cores, with `OMP_PROC_BIND=close OMP_PLACES=cores`. Change no code before that.{{ binding_caution | plain }}
  - when: ranks > 1
    text: Check that the launcher gives each rank a core for each of its threads; in Open MPI, `--map-by slot:PE=N`.
unless: The program sleeps or waits for files for much of its time.
verify: In the new recording, CPU time should be close to threads times wall time.
tests:
  - fires: equal work, high waits, and little CPU for each thread
    run: { wall_seconds: 3, profiled_seconds: 2, cpu_seconds: 3.9 }
    rows:
      - { name: step._omp_fn.0, per_thread: [28, 28] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [22, 22] }
    says: Record again on idle cores
  - silent: the same waits on cores of their own
    run: { wall_seconds: 2, profiled_seconds: 1.98 }
    rows:
      - { name: step._omp_fn.0, per_thread: [28, 28] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [22, 22] }
  - fires: just enough
    run: { wall_seconds: 0.6, profiled_seconds: 0.45, cpu_seconds: 0.9 }
    rows:
      - { name: step._omp_fn.0, per_thread: [39, 39] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [11, 11] }
    explains: [omp-barrier-wait]
  - silent: fewer waits
    run: { wall_seconds: 3, profiled_seconds: 2, cpu_seconds: 4 }
    rows:
      - { name: step._omp_fn.0, per_thread: [41, 41] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [9, 9] }
  - silent: a very short run
    run: { wall_seconds: 0.4, profiled_seconds: 0.2, cpu_seconds: 0.4 }
    rows:
      - { name: step._omp_fn.0, per_thread: [28, 28] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [22, 22] }
