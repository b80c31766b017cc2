id: lock-contention
title: Threads queue for a lock
thresholds: { min_share: 10, min_named_share: 4 }
let:
  # A stripped OpenMP runtime names the lock's entry points, but not the loop that spins.
  unnamed_spin: omp_wait where name == 'unknown_function' and rows.family == 'omp-lock'
select: family('omp-lock', 'mutex')
except:
  With one thread nobody queues: not is_threaded
cost: share + unnamed_spin.share + family('scheduler').share
when: share >= min_named_share and cost >= min_share
estimate: true
confidence: { high: is_threaded, medium: true }
explains: [scaling, load-imbalance]
covers: unnamed_spin + (omp_wait where omp_wait.share < rows.share) + work
evidence: rows + unnamed_spin
columns: [threads]
locate:
  - { at: main_callers.function, omp: critical, lines: '(?i)omp_set_lock|mutex_lock|lock_guard|unique_lock|scoped_lock' }
  - main_callers
  - { at: hot_code, omp: critical, lines: '(?i)omp_set_lock|mutex_lock|lock_guard|unique_lock|scoped_lock', candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ cost | percent }} of the time goes to taking and releasing locks, in {{ rows + unnamed_spin }}.'
why: >-
  Only one thread at a time can hold the lock, and each handover moves its cache line to another core.
  [[{{ family == 'omp-lock' }}All unnamed `critical` sections of a program share one lock.]]
advice:
  - when: family == 'omp-lock'
    text: If the section only adds up values, remove it and use a `reduction`, which also takes arrays. For a large one, raise both `OMP_STACKSIZE` and `ulimit -s`.
    changes_results: the order of floating-point additions changes
    example:
      c:
        before: |
          #pragma omp parallel for
          for (long i = 0; i < n; i++) {
          #pragma omp critical
            count[bin(i)]++;
          }
        after: |
          #pragma omp parallel for reduction(+ : count[:BINS])
          for (long i = 0; i < n; i++)
            count[bin(i)]++;
      fortran:
        before: |
          !$omp parallel do
          do i = 1, n
            !$omp critical
            count(bin(i)) = count(bin(i)) + 1
            !$omp end critical
          end do
        after: |
          !$omp parallel do reduction(+:count)
          do i = 1, n
            count(bin(i)) = count(bin(i)) + 1
          end do
  - text: Let each thread collect its results privately, and take the lock once, after its loop, to merge them.
    changes_results: results are merged in another order
  - text: Move all work that does not touch the shared data out of the locked section.
    changes_results: false
unless: The lock guards a queue on which idle threads wait; then the producer is what is slow.
verify: Profile again; the lock routines should be under {{ min_named_share | percent }}, and more threads should shorten the run.
tests:
  - fires: a critical section in a stripped runtime
    run: { threads: 2 }
    rows:
      - { name: GOMP_critical_start, module: libgomp.so.1, share: 24, threads: 2 }
      - { name: unknown_function, module: libgomp.so.1, share: 36, threads: 2 }
      - { name: fill._omp_fn.0, share: 40, threads: 2 }
    says: 60.0%
  - silent: a barrier wait beside a rarely taken lock
    rows:
      - { name: GOMP_critical_start, module: libgomp.so.1, share: 0.5 }
      - { name: unknown_function, module: libgomp.so.1, share: 40 }
  - fires: just enough, most of it without a name
    rows:
      - { name: GOMP_critical_start, module: libgomp.so.1, share: 4.5 }
      - { name: unknown_function, module: libgomp.so.1, share: 6.5 }
    explains: [omp-barrier-wait]
  - silent: too little of it is surely the lock
    rows:
      - { name: GOMP_critical_start, module: libgomp.so.1, share: 3.5 }
      - { name: unknown_function, module: libgomp.so.1, share: 20 }
  - silent: a little less
    rows:
      - { name: GOMP_critical_start, module: libgomp.so.1, share: 4.5 }
      - { name: unknown_function, module: libgomp.so.1, share: 4.5 }
