id: numa-balancing
title: The kernel moves pages between NUMA nodes
thresholds: { min_share: 5 }
select: numa_work + (kernel_spin where kernel_spin_is_for == 'numa')
when: share >= min_share
estimate: true
explains: [lock-contention]
locate: [main_callers]
seen: '{{ share | percent }} of the time is spent in automatic NUMA balancing, in {{ rows }}.'
why: A page is placed on the node of the thread that first writes it. When other threads use it later, the kernel keeps testing and moving it.
advice:
  - when: threads_moved and uses_openmp and ranks == 1
    text: The threads move between cores. Bind them with `OMP_PROC_BIND=spread OMP_PLACES=cores`.
    experiment: { env: { OMP_PROC_BIND: spread, OMP_PLACES: cores } }
    changes_results: false
  - text: Let the thread that later uses a part of an array be the first to write it, in a parallel loop with the same static schedule.
    changes_results: false
  - text: Once placement is right, an administrator can turn balancing off with `sysctl kernel.numa_balancing=0`.
    changes_results: false
unless: The threads' working sets really move during the run.
verify: Profile again; these routines should be gone, and `numa_pages_migrated` in `/proc/vmstat` should hardly grow.
tests:
  - fires: pages migrate
    rows: [{ name: migrate_misplaced_folio, module: kernel, share: 12 }]
    never_says: Bind
  - fires: the threads move too
    run: { threads: 8, moves_per_second: 50 }
    rows: [{ name: migrate_misplaced_folio, module: kernel, share: 12 }, { name: solve._omp_fn.0, share: 88 }]
    says: Bind them
  - fires: threads that OpenMP did not start
    run: { threads: 8, moves_per_second: 50 }
    rows: [{ name: migrate_misplaced_folio, module: kernel, share: 12 }, { name: worker, share: 88 }]
    never_says: OMP_PROC_BIND
  - fires: a kernel lock beside moving pages and TLB flushes
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 40 }
      - { name: smp_call_function_many_cond, module: kernel, share: 10 }
      - { name: migrate_pages, module: kernel, share: 6 }
      - { name: do_numa_page, module: kernel, share: 4 }
    says: 60.0% of the time
    explains: [lock-contention]
  - silent: a kernel lock beside fresh pages, with a little balancing
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 40 }
      - { name: smp_call_function_many_cond, module: kernel, share: 10 }
      - { name: clear_page_erms, module: kernel, share: 6 }
      - { name: do_numa_page, module: kernel, share: 2 }
  - silent: ordinary faults
    rows: [{ name: handle_mm_fault, module: kernel, share: 12 }]
  - fires: just enough
    rows: [{ name: task_numa_work, module: kernel, share: 5.5 }]
  - silent: a little less
    rows: [{ name: task_numa_work, module: kernel, share: 4.5 }]
