id: oversubscription
title: Threads had to share their cores
kind: measurement
thresholds:
  max_cpu_percent: 78   # of their time that threads have a CPU
  min_wait_share: 10
  min_seconds: 0.5      # of wall time
  max_other_part: 0.75  # of the lost time in which other programs ran
  min_idle_cpus: 0.5    # for a binding to count as too narrow
let:
  # Our own recordings say where each thread may run, and how long it waited for a CPU.
  is_measured: is_own_recording
  cpu_percent: 100 - if(is_measured, run.preempted_percent, ledger.unsampled)
  waits: family('omp-wait', 'scheduler')
  has_waits: waits.share + family('mpi').share >= min_wait_share
  has_quota: known(run.cpu_quota)
  given_cpus: run.cpu_quota ?? run.allowed_cpus
  busy_part: 0.6
  has_too_many: >-
    if(is_measured, run.sharing_threads > given_cpus,
    workers > run.cpus and run.cpu_seconds >= busy_part * run.cpus * run.wall_seconds)
  is_confined: >-
    is_measured and run.sharing_threads > run.allowed_cpus and run.allowed_cpus < run.cpus / (run.nodes ?? 1)
    and run.cpus - run.cpu_seconds / run.wall_seconds >= min_idle_cpus
  # A thread that spins wants its core. If it still got little of it, something else had the core.
  all_threads_spin: not is_measured and ranks == 1 and omp_wait.share >= 2 * min_wait_share and common_wait_percent >= min_wait_share
  threads_per_rank: run.threads / ranks
  is_bound_to_first: env('OMP_PROC_BIND') matches '(?i)master|primary'
applies: not run.is_one_thread and run.threads > 1
except:
  Other programs had the cores, which is busy-machine: run.other_work_percent >= max_other_part * run.preempted_percent
when: >-
  run.wall_seconds >= min_seconds and cpu_percent <= max_cpu_percent
  and (is_confined or has_waits and (has_too_many ?? false or all_threads_spin))
cost: if(is_measured, run.preempted_percent, ledger.unsampled)
severity: { high: is_confined, medium: true }
confidence: { high: has_too_many, medium: true }
explains: [scaling, balance, false-sharing, mpi-wait, omp-scheduling-overhead]
covers: functions
spoils_comparison: true
evidence: waits + family('mpi')
columns: [threads]
seen: >-
  [[{{ run.sharing_threads }} threads had to share {{ run.allowed_cpus }} of the {{ run.cpus }} CPUs, and waited for one for
  {{ run.preempted_percent | percent }} of their time.]][[ A container's limit gave them the time of {{ run.cpu_quota }}.]][[{{ not is_measured }}Even
  the busiest thread was on a CPU for only {{ cpu_percent | percent }} of the run]][[{{ not is_measured }}, and {{ run.threads }} threads together
  used {{ run.cpu_seconds / run.wall_seconds }} CPUs]][[{{ not is_measured and has_too_many }} of the {{ run.cpus }} that the machine has]][[{{ not is_measured }}.]]
why: While one thread is off its core, the others wait for it. Those waits say nothing about the code.
max_steps: 3
advice:
  - when: is_confined and is_bound_to_first
    text: '`OMP_PROC_BIND` puts every thread on the core of the first. Set it to `close` or `spread`.'
    experiment: { env: { OMP_PROC_BIND: close } }
    changes_results: false
  - when: is_confined and threads_per_rank > 1
    text: >-
      Have the launcher give each rank a core for each of its threads. Open MPI binds a rank to one core unless you say
      `mpirun --map-by slot:PE={{ threads_per_rank }}` or `--bind-to none`. Under Slurm, say `srun --cpus-per-task={{ threads_per_rank }}`.
    changes_results: false
  - when: is_confined and threads_per_rank == 1
    text: 'Have the launcher bind each rank to a core of its own: `mpirun --map-by core --bind-to core`, or `srun --cpu-bind=cores`.'
    changes_results: false
  - when: is_confined
    text: >-
      Remove or widen whatever else narrows the CPUs: `taskset`, `numactl`, `OMP_PLACES`, `GOMP_CPU_AFFINITY`,
      or a container's `--cpuset-cpus`.
    changes_results: false
  - when: has_too_many and not is_confined
    text: >-
      Start at most one thread for each core. Ranks times `OMP_NUM_THREADS` must not exceed the cores that the job has.[[{{ has_quota }}
      Runtimes count the machine's cores and not the container's, so set it yourself.]]
    experiment: { when: ranks == 1 and uses_openmp, env: { OMP_NUM_THREADS: '{{ given_cpus }}' } }
    changes_results: only the order within floating-point reductions
  - except: is_measured
    text: Record again on idle cores. Change no code before that.
  - when: ranks > 1 and not is_confined
    text: Check that the launcher gives each rank a core for each of its threads; in Open MPI, `--map-by slot:PE=N`.
unless: >-
  {{ if(is_measured, 'The job is meant to have so few CPUs. Then start only as many threads.',
  'The program sleeps or waits for files for much of its time.') | plain }}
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
  - fires: a rank and its threads are bound to one core
    run:
      { wall_seconds: 2, cpu_seconds: 2.8, cpus: 2, preempted_percent: 50, allowed_cpus: 1, sharing_threads: 2, other_work_percent: 30 }
    rows: [{ name: step._omp_fn.0, per_thread: [50, 50] }]
    says: '`mpirun --map-by slot:PE=2` or `--bind-to none`'
    severity: high
  - fires: two ranks are bound to the same core
    run: { processes: 2, wall_seconds: 2, cpu_seconds: 2, cpus: 8, preempted_percent: 50, allowed_cpus: 1, sharing_threads: 2 }
    rows: [{ name: step, per_thread: [50, 50] }]
    says: --cpu-bind=cores
  - fires: more threads than a container may use
    run: { wall_seconds: 2, cpu_seconds: 2, cpus: 8, preempted_percent: 50, allowed_cpus: 8, cpu_quota: 1, sharing_threads: 2 }
    rows:
      - { name: step._omp_fn.0, per_thread: [39, 39] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [11, 11] }
    says: not the container's
    never_says: bind
  - silent: threads take turns on a full machine, and never wait for each other
    run: { wall_seconds: 2, cpu_seconds: 3.3, cpus: 2, preempted_percent: 50, allowed_cpus: 1, sharing_threads: 2 }
    rows: [{ name: step._omp_fn.0, per_thread: [25, 25, 25, 25] }]
  - silent: other programs had the cores
    run:
      { wall_seconds: 2, cpu_seconds: 2, cpus: 2, preempted_percent: 50, allowed_cpus: 2, sharing_threads: 3, other_work_percent: 50 }
    rows:
      - { name: step._omp_fn.0, per_thread: [26, 26, 4] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [22, 22, 0] }
