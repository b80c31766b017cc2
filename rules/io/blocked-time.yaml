id: blocked-time
title: The program waits instead of computing
thresholds:
  min_share: 10
  min_seconds: 0.1      # that the program is held up
  min_part: 0.1         # of that time, for a call to be named
  min_sleep_part: 0.33  # of the OpenMP and MPI waits, to count as their cause
  busy_lock_share: 10   # in mutex routines, from which a lock counts as fought over
let:
  # Threads that sleep in a runtime wait for other threads or ranks, which other rules explain.
  waits: blocked_calls where not (family in ['mpi', 'omp-wait', 'omp-lock', 'omp-scheduling', 'omp-task'])
  may_be_in_runtime: uses_openmp or family('mpi').count > 0
  held_up: if(known(waits) or may_be_in_runtime, min(ledger.blocked, waits.wall_share), ledger.blocked)
  notable: waits where wall_share >= min_part * held_up
  sleeps: notable where is_sleep
  files: notable where is_file_wait
  locks: notable where family == 'mutex'
  stalls: notable where is_sleep or is_file_wait or family == 'mutex'
  # Such as a `pthread_join`, which as a rule only follows from the wait of another thread.
  others: notable where stalls.count == 0
  syncs: files where callees matches 'sync'
applies: known(ledger.blocked) or ledger.unsampled >= min_share
except:
  The lock is fought over, which is lock-contention: locks.count == stalls.count and locks.count > 0 and family('mutex').share >= busy_lock_share
cost: held_up
cost_seconds: held_up * elapsed / 100
when: cost >= min_share and held_up * elapsed / 100 >= min_seconds
estimate: true
confidence: { high: stalls.count > 0, medium: true }
explains: [scaling, mpi-wait]
covers: family('omp-wait', 'mpi') where min_sleep_part * share <= held_up
evidence: stalls + others
columns: [threads]
locate:
  # Other threads wait for the one that sleeps, so their waits are as long and yet not the cause.
  - sleeps where wall_share >= min_sleep_part * held_up
  - { at: 'top(stalls + others, 5)', also: true }
  - { at: 'top(own_code, 10)', lines: '(?i)\b((nano|u)?sleep(_for)?|f(data)?sync)\b', candidate: true }
seen: >-
  For {{ held_up * elapsed / 100 | seconds }}, which is {{ cost | percent }} of the run, the program is blocked.
  [[A thread sleeps for {{ sleeps.max_thread_seconds | seconds }} at {{ sleeps }}.]]
  [[A thread waits {{ files.max_thread_seconds | seconds }} for a file, pipe or socket at {{ files }}.]]
  [[A thread waits {{ locks.max_thread_seconds | seconds }} for a lock at {{ locks }}.]]
  [[It waits at {{ others }}.]]
why: A blocked thread gets no samples, so this time is in no share of a function. Faster code cannot shorten it.
max_steps: 3
advice:
  - when: sleeps.wall_share >= min_sleep_part * held_up or stalls.count > 0 and stalls.hottest.is_sleep
    text: >-
      Do not wait for a fixed time. Remove the sleep, or wait for the event itself, with a condition variable, a blocking
      read or a join. Never sleep while holding a lock.
    changes_results: false
  - when: syncs.count > 0
    text: Force data to the disk once, at the end or at a checkpoint, and not after each record.
    changes_results: a crash loses what was written since the last `fsync`
  - when: files.count > 0 and syncs.count == 0
    text: >-
      Wait less often: move larger pieces in each call, keep files open, and open none with `O_SYNC`. Or let another thread
      read ahead or write behind while this one computes. If a pipe or socket is slow, look at the program at its other end.
    changes_results: false
  - when: locks.count > 0
    text: Hold the lock only while the shared data is read or changed. Do other computing, sleeping and writing outside it, or give each thread its own data.
    changes_results: results can be merged in another order
  - when: others.count > 0
    text: >-
      See what this call waits for. If it is another program, profile that too. If threads take turns, hand over more work
      at a time, so that all have something to do.
  - when: not known(waits)
    text: >-
      The recording does not say where it waits.[[{{ not is_own_recording }} `perf-advisor run` does, where it may read the program's stack; so does]]
      `strace -f -k -T`[[{{ is_own_recording }} does]].
unless: The program is meant to wait, as for a person or a device, or to keep a rate.
verify: Time the run again. The wall time should fall by up to {{ cost | percent }}, and the CPU time stay the same.
tests:
  - fires: a sleep in each step
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 1, blocked_seconds: 1, idle_seconds: 1 }
    rows:
      - { name: solve, per_thread: [100] }
      - { name: clock_nanosleep, module: libc.so.6, blocked: 1, stack: [usleep in libc.so.6, 'step at run.c:12'] }
    at: run.c:12
    says: sleeps for 1.00 s
    gain: 50
    confidence: high
  - fires: a longer wait for the disk comes before a brief sleep
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 1, blocked_seconds: 1, idle_seconds: 1 }
    rows:
      - { name: solve, per_thread: [100] }
      - { name: fsync, module: libc.so.6, blocked: 0.75, stack: ['save at out.c:7'] }
      - { name: nanosleep, module: libc.so.6, blocked: 0.18, stack: ['step at run.c:12'] }
      - { name: pthread_mutex_lock, module: libc.so.6, blocked: 0.07, stack: ['log at run.c:30'] }
    at: out.c:7
    says: sleeps for
    never_says: for a lock
  - fires: the sleeper comes before the thread that waits for it
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 1.2, blocked_seconds: 2.8, idle_seconds: 0.8 }
    rows:
      - { name: solve, per_thread: [83, 17] }
      - { name: read, module: libc.so.6, blocked: [0, 1.8], stack: ['take at run.c:30'] }
      - { name: nanosleep, module: libc.so.6, blocked: [0.5, 0], stack: ['step at run.c:12'] }
    at: run.c:12
  - fires: one rank writes while the other spins
    run: { processes: 2, wall_seconds: 2, cpu_seconds: 3, blocked_seconds: 1, idle_seconds: 0.5 }
    rows:
      - { name: solve, per_thread: [33.3, 33.3] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [0, 33.3] }
      - { name: write, module: libc.so.6, blocked: [1, 0], stack: ['save at out.c:7'] }
    gain: 50
    explains: [mpi-wait]
  - fires: threads take turns under a lock
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 2, blocked_seconds: 2, idle_seconds: 0 }
    rows:
      - { name: solve, per_thread: [47, 47] }
      - { name: pthread_mutex_lock, module: libc.so.6, per_thread: [3, 3] }
      - { name: pthread_mutex_lock, module: libc.so.6, blocked: [1, 1], stack: ['update at run.c:30'] }
    says: Hold the lock only
  - silent: a lock that is fought over
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 2, blocked_seconds: 2, idle_seconds: 0 }
    rows:
      - { name: solve, per_thread: [43, 43] }
      - { name: pthread_mutex_lock, module: libc.so.6, per_thread: [7, 7] }
      - { name: pthread_mutex_lock, module: libc.so.6, blocked: [1, 1], stack: ['update at run.c:30'] }
  - fires: a wait for a program that was not recorded
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 1, blocked_seconds: 1, idle_seconds: 1 }
    rows:
      - { name: solve, per_thread: [100] }
      - { name: wait4, module: libc.so.6, blocked: 1, stack: ['convert at run.c:40'] }
    at: run.c:40
    confidence: medium
  - fires: just enough, and no stacks
    run: { wall_seconds: 1, profiled_seconds: 0.85, cpu_seconds: 0.85, blocked_seconds: 0.15, idle_seconds: 0.15 }
    rows: [{ name: solve, per_thread: [100] }]
    says: does not say where
  - silent: a little less
    run: { wall_seconds: 10, profiled_seconds: 9.2, cpu_seconds: 9.2, blocked_seconds: 0.8, idle_seconds: 0.8 }
    rows: [{ name: solve, per_thread: [100] }]
  - silent: the start of a very short run
    run: { wall_seconds: 0.2, profiled_seconds: 0.12, cpu_seconds: 0.12, blocked_seconds: 0.08, idle_seconds: 0.08 }
    rows: [{ name: solve, per_thread: [100] }]
  - silent: a reader that waits for a thread that computes all along
    run: { wall_seconds: 2, profiled_seconds: 2, cpu_seconds: 2.2, blocked_seconds: 1.8, idle_seconds: 0 }
    rows:
      - { name: solve, per_thread: [91, 9] }
      - { name: read, module: libc.so.6, blocked: [0, 1.8], stack: ['take at run.c:30'] }
  - silent: a thread that ticks while two others compute, one after the other
    run: { wall_seconds: 2, profiled_seconds: 1, cpu_seconds: 2.2, blocked_seconds: 1.8, idle_seconds: 0 }
    rows:
      - { name: solve, per_thread: [45.5, 45.5, 9] }
      - { name: nanosleep, module: libc.so.6, blocked: [0, 0, 1.8], stack: ['report at run.c:30'] }
  - silent: threads asleep at barriers, and a slow start of MPI
    run: { wall_seconds: 2, profiled_seconds: 0.7, cpu_seconds: 1.4, blocked_seconds: 2.6, idle_seconds: 0.8 }
    rows:
      - { name: solve._omp_fn.0, per_thread: [50, 50] }
      - { name: unknown_function, module: libgomp.so.1, blocked: [0.8, 1.3] }
      - { name: nanosleep, module: libc.so.6, blocked: [0.5, 0], stack: [PMPI_Init in libmpi.so.40, 'main at run.c:3'] }
  - not_checked: threads that may be asleep at barriers
    run: { wall_seconds: 2, profiled_seconds: 0.7, cpu_seconds: 1.4, blocked_seconds: 2.6, idle_seconds: 0.8 }
    rows: [{ name: solve._omp_fn.0, per_thread: [50, 50] }]
  - not_checked: missing time without context switches
    run: { wall_seconds: 2, profiled_seconds: 1 }
    rows: [{ name: solve, per_thread: [100] }]
