id: lock-contention
title: Threads queue for a lock
limit: locks
thresholds:
  min_share: 10
  min_named_share: 4  # in lock routines that the report names
let:
  # A stripped OpenMP runtime names the lock's entry points, but not the loop that spins.
  unnamed_spin: omp_wait where name == 'unknown_function' and rows.family == 'omp-lock'
  is_in_kernel: rows.family == 'kernel-lock'
  is_users_lock: not is_in_kernel or kernel_spin_is_for == 'futex'
  locking: if(main_callers.count > 0, main_callers.hottest, hot_code.hottest)
  # The first statement under the lock is `x += y`, `x++` or `x = x + y`.
  adds_up: locking.function_source matches '(?i)(omp +critical|omp_set_lock)[^\n]*\n[\s{]*[^\n;=]*([-+]=|\+\+|=[^\n;]*(\+|-[^>]))'
  only_reads: (rows where name matches 'rdlock').share > (rows where name matches 'wrlock').share
select: family('omp-lock', 'mutex', 'kernel-lock') where family != 'kernel-lock' or kernel_spin.share >= min_share
except:
  # Processes queue for the kernel's locks too.
  With one thread nobody queues: not is_threaded and family != 'kernel-lock'
  One thread takes the kernel's lock without waiting: run.threads == 1 and name matches 'raw_spin_lock'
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
  - { at: hot_code, omp: critical, lines: &calls '(?i)omp_set_lock|mutex_lock|lock_guard|unique_lock|scoped_lock', candidate: true }
  - { at: sampled_code, omp: critical, lines: *calls, candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ cost | percent }} of the time goes to taking and releasing locks, in {{ rows + unnamed_spin }}.'
why: >-
  Only one thread at a time can hold the lock, and each handover moves its cache line to another core.
  [[{{ family == 'omp-lock' }}All unnamed `critical` sections of a program share one lock.]]
  [[{{ is_in_kernel }}This lock is the kernel's, and {{ if(kernel_spin_is_for == 'pages', 'the code beside it provides and releases pages',
  kernel_spin_is_for == 'numa', 'the code beside it moves pages between NUMA nodes',
  kernel_spin_is_for == 'futex', 'the code beside it serves the locks and waits of the program', kernel_spin_is_for == 'files',
  'the code beside it reads or writes files', 'the code beside it does not tell what it guards') | plain }}.]]
max_steps: 3
advice:
  - when: is_in_kernel and kernel_spin_is_for == 'pages'
    text: Allocate large buffers once and keep them, so that the threads do not map and release pages at the same time.
    changes_results: false
  - when: is_in_kernel and kernel_spin_is_for == 'files'
    text: Collect each thread's records in a buffer, and read or write at least 64 kB in each call. Writers of one file take turns.
    changes_results: records of different threads reach the file in another order
  - when: is_in_kernel and kernel_spin_is_for != 'pages' and not known(callers)
    text: Record with call stacks (`perf record -g`). The callers of {{ hottest }} name the system call, and so what is shared.
    changes_results: false
  - when: is_in_kernel and kernel_spin_is_for == ''
    text: Make fewer system calls on objects that the threads share, such as one socket or folder, or run fewer threads.
    changes_results: false
  - when: family == 'omp-lock'
    except: not adds_up
    text: >-
      If the section only adds up values that nothing reads before the loop ends, replace it with a `reduction`, which also takes arrays.
      For a large one, raise both `OMP_STACKSIZE` and `ulimit -s`.{{ locking.reduction_caution | plain }}
    changes_results: the order of floating-point additions changes
    example:
      c:
        before: '#pragma omp parallel for   // with `omp critical` above count[b]++'
        after: '#pragma omp parallel for reduction(+ : count[:BINS])'
      fortran:
        before: '!$omp parallel do   ! with `omp critical` around count(b) = count(b) + 1'
        after: '!$omp parallel do reduction(+:count)'
  - when: only_reads
    text: >-
      Readers also write to the lock. Take it once around many reads. If no thread changes the data during this phase, read without it.
    changes_results: false
  - when: is_users_lock and not only_reads
    text: If the threads do not need each other's results meanwhile, let each collect its own privately, and take the lock once, after its loop, to merge them.
    changes_results: results are merged in another order
  - when: is_users_lock and not only_reads
    except: family == 'omp-lock' and adds_up
    text: Move all work that does not touch the shared data out of the locked section.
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
  - fires: a kernel lock beside the program's mutex
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 34 }
      - { name: futex_wake, module: kernel, share: 2 }
    says: take the lock once
  - fires: a kernel lock beside file-system code, in ranks of one thread
    run: { threads: 4, processes: 4 }
    rows:
      - { name: rwsem_spin_on_owner, module: kernel, share: 11 }
      - { name: ext4_da_write_begin, module: kernel, share: 5 }
    says: 64 kB
    never_says: locked section
  - fires: a kernel lock beside page faults
    rows:
      - { name: osq_lock, module: kernel, share: 14 }
      - { name: clear_page_erms, module: kernel, share: 3 }
    says: Allocate large buffers once
  - fires: a kernel lock alone
    rows: [{ name: queued_spin_lock_slowpath, module: kernel, share: 50 }]
    says: does not tell what it guards
  - silent: a little spinning while threads go to sleep
    rows:
      - { name: _raw_spin_lock, module: kernel, share: 6 }
      - { name: futex_wake, module: kernel, share: 9 }
  - silent: one thread that makes many system calls
    run: { threads: 1 }
    rows: [{ name: _raw_spin_lock, module: kernel, share: 12, threads: 1 }]
  - fires: a section that does more than add
    run: { threads: 2 }
    rows:
      - { name: GOMP_critical_start, module: libgomp.so.1, share: 24, stack: ['f at a.c:2'] }
      - &threaded { name: f, share: 76, threads: 2 }
    sources: { a.c: "void f(int i) {\n#pragma omp critical\n  insert(table, i);\n}\n" }
    never_says: reduction
  - fires: an arrow is no subtraction
    run: { threads: 2 }
    rows: [{ name: GOMP_critical_start, module: libgomp.so.1, share: 24, stack: ['f at a.c:2'] }, *threaded]
    sources: { a.c: "void f(int i) {\n#pragma omp critical\n  head = head->next;\n}\n" }
    never_says: reduction
  - fires: a sum in a function that the region calls
    run: { threads: 2 }
    rows: [{ name: GOMP_critical_start, module: libgomp.so.1, share: 24, stack: ['f at a.c:2'] }, *threaded]
    sources: { a.c: "void f(int i) {\n#pragma omp critical\n  total += i;\n}\n" }
    says: as an argument
  - fires: a sum in the region itself
    run: { threads: 2 }
    rows: [{ name: GOMP_critical_start, module: libgomp.so.1, share: 24, stack: ['f at a.c:4'] }, *threaded]
    sources: { a.c: "void f(int n) {\n#pragma omp parallel for\n  for (int i = 0; i < n; i++)\n#pragma omp critical\n    total += i;\n}\n" }
    says: reduction
    never_says: as an argument
  - fires: a lock for readers
    run: { threads: 2 }
    rows: [{ name: pthread_rwlock_rdlock, module: libc.so.6, share: 24 }, *threaded]
    says: around many reads
    never_says: merge
