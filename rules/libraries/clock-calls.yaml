id: clock-calls
title: The clock is read very often
limit: reading the clock
thresholds:
  min_share: 10
  max_waiting_part: 0.5  # of the readings that a waiting runtime makes
let:
  counts_cpu_time: (rows where name matches '^clock$|posix_cpu_clock|getrusage|cpu_time|CpuTime').count > 0
  has_slow_source: (rows where name matches 'hpet|acpi_pm|xen_clocksource').count > 0
  is_asked_for: (rows where module != 'kernel' or name matches '_sys_|^posix_').count > 0
select: family('clock')
except:
  A runtime reads it while it waits: family('clock').share_under('kmp_flag|__kmp_wait|__kmp_.*barrier') > max_waiting_part * family('clock').share
  MPI reads it while it polls: family('mpi').share > family('clock').share and not known(callers)
  The kernel reads it for its own work: not is_asked_for and (not has_slow_source or family('scheduler', 'kernel').share > share)
when: share >= min_share
estimate: true
explains: [vectorization]
locate:
  - main_callers
  # The caller is often a helper of one line.
  - { at: 'top(main_callers.function.callers, 3)', also: true }
  - { at: hot_code, lines: &calls '(?i)(clock_gettime|gettimeofday|::now|wtime|system_clock|cpu_time|\bclock) *\(', candidate: true }
  - { at: sampled_code, lines: *calls, candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: >-
  One reading takes some tens of nanoseconds, and about a microsecond where it needs a system call. That is more than a small piece of
  work takes, and the call keeps its loop from being vectorized.
max_steps: 3
advice:
  - text: Time the whole loop and not each iteration. To check a deadline or show progress, read the clock every thousandth iteration.
    changes_results: only the measured times
  - when: counts_cpu_time
    text: CPU time needs a system call. Read wall time instead, with `{{ if(is_fortran, 'system_clock', 'clock_gettime(CLOCK_MONOTONIC)') | plain }}`.
    changes_results: the measured times then include waiting
  - when: has_slow_source
    text: The kernel reads a slow timer. See whether `/sys/devices/system/clocksource/clocksource0/available_clocksource` offers `tsc`.
    changes_results: false
  - when: not counts_cpu_time and main_callers.source matches 'CLOCK_(MONOTONIC|REALTIME)\b'
    text: If a few milliseconds are exact enough, as for time stamps and timeouts, add `_COARSE` to the clock's name.
    changes_results: the times are less exact
unless: The code waits for a moment or an event by reading the clock in a loop. Then it should sleep, and the run gets no shorter.
verify: Profile again; the clock's functions should be gone.
tests:
  - fires: a timer around a small piece of work
    rows:
      - { name: __vdso_clock_gettime, module: '[vdso]', share: 8, stack: [clock_gettime in libc.so.6, 'route at flow.c:18'] }
      - { name: clock_gettime, module: libc.so.6, share: 3, stack: ['route at flow.c:18'] }
      - { name: route, share: 89 }
    at: flow.c:18
    never_says: CPU time
  - silent: a little less
    rows: [{ name: __vdso_clock_gettime, module: '[vdso]', share: 9 }]
  - fires: CPU time, through the kernel
    rows: [{ name: posix_cpu_clock_get, module: kernel, share: 30 }]
    says: Read wall time instead
  - fires: the clock of a virtual machine
    rows: [{ name: pvclock_clocksource_read, module: kernel, share: 28 }, { name: xen_clocksource_get_cycles, module: kernel, share: 10 }]
    says: offers `tsc`
  - silent: the idle loop reads it
    rows: [{ name: read_tsc, module: kernel, share: 30 }, { name: solve, share: 20 }]
  - silent: the scheduler reads it
    rows: [{ name: __schedule, module: kernel, share: 40 }, { name: pvclock_clocksource_read, module: kernel, share: 15 }]
  - silent: the OpenMP runtime spins on it
    rows:
      - { name: __vdso_clock_gettime, module: '[vdso]', share: 18, stack: [__kmp_hyper_barrier_release in libomp.so.5] }
      - { name: clock_gettime, module: libc.so.6, share: 12, stack: ['step at a.c:3'] }
  - fires: the program reads it more than the runtime does
    rows:
      - { name: __vdso_clock_gettime, module: '[vdso]', share: 12, stack: [__kmp_hyper_barrier_release in libomp.so.5] }
      - { name: clock_gettime, module: libc.so.6, share: 18, stack: ['step at a.c:3'] }
  - silent: MPI polls with it
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 40 }, { name: __vdso_clock_gettime, module: '[vdso]', share: 20 }]
  - fires: the timed loop is scalar because of it
    rows:
      - { name: __vdso_clock_gettime, module: '[vdso]', share: 40 }
      - { name: step, share: 55 }
      - { loop: 'a.c:1-3', share: 55, vectorization_ratio: 0 }
    explains: [loop-not-vectorized]
