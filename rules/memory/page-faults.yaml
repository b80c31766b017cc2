id: page-faults
title: Fresh memory is mapped again and again
thresholds: { min_share: 20, min_seconds: 0.1, medium_share: 25, high_share: 40 }
select: page_work + (kernel_spin where kernel_spin_is_for == 'pages')
except:
  In a very short run, touching the data once is a large share: rows.seconds < min_seconds
when: share >= min_share
estimate: true
severity: { high: share >= high_share, medium: share >= medium_share }
confidence: { high: share >= high_share, medium: true }
explains: [serial-section, poor-scaling, allocation-churn, lock-contention]
covers: family('allocation')
locate:
  - { at: 'main_callers.function + main_callers.function.callers.function', lines: '(?i)\b(malloc|calloc|mmap|aligned_alloc|allocate) *\(|\bnew\b|vector<.*> *[a-z_0-9]+ *\(', candidate: true }
  - { at: main_callers, also: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in the kernel, providing, clearing and releasing pages[[{{ (rows where family == ''kernel-lock'').share >= 1 }}; {{ kernel_spin.share | percent }} is waiting for the locks that guard them]].'
why: >-
  The first write to each page of a new block traps into the kernel. The C library gives a large block back as soon as it is freed,
  so a buffer that is allocated in every step pays this in every step. The samples fall on the line that first writes to it.
advice:
  - text: Allocate the buffer once, and keep it between steps.
    changes_results: false
    example:
      c:
        before: |
          for (int step = 0; step < steps; step++) {
            float *work = malloc(n * sizeof *work);
            process(work);
            free(work);
          }
        after: |
          float *work = malloc(n * sizeof *work);
          for (int step = 0; step < steps; step++)
            process(work);
          free(work);
      cpp:
        before: |
          for (int step = 0; step < steps; step++) {
            std::vector<float> work(n);
        after: |
          std::vector<float> work(n);
          for (int step = 0; step < steps; step++) {
      fortran:
        before: |
          do step = 1, steps
            allocate(work(n))
        after: |
          allocate(work(n))
          do step = 1, steps
  - text: >-
      To try it without changing code, make glibc keep freed memory:
      `GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1073741824`.
    changes_results: false
unless: The memory is touched only once, at start-up. Then the share shrinks in a longer run.
verify: '`perf stat -e page-faults` should count about one fault for each page that the program uses, however many steps it takes.'
tests:
  - fires: kernel functions beneath a fault
    rows:
      - { name: _raw_spin_unlock_irqrestore, module: kernel, share: 30, stack: [handle_mm_fault in kernel, 'calibrate at frame.c:5'] }
    at: frame.c:5
  - silent: the first touch in a very short run
    run: { wall_seconds: 0.15 }
    rows:
      - { name: clear_page_erms, module: kernel, share: 40, seconds: 0.06, stack: [handle_mm_fault in kernel] }
  - silent: pages for a file write
    rows:
      - { name: clear_page_erms, module: kernel, share: 30, stack: [vfs_write in kernel] }
  - not_checked: no kernel samples
    run: { has_kernel_samples: false }
    rows: [{ name: calibrate, share: 100 }]
  - fires: just enough
    rows: [{ name: handle_mm_fault, module: kernel, share: 21 }]
    severity: low
  - silent: a little less
    rows: [{ name: handle_mm_fault, module: kernel, share: 19 }]
  - fires: a medium share of a short run
    rows: [{ name: handle_mm_fault, module: kernel, share: 26, seconds: 0.15 }]
    severity: medium
  - fires: the allocator maps the pages
    rows:
      - { name: handle_mm_fault, module: kernel, share: 41 }
      - { name: malloc, module: libc.so.6, share: 12 }
    severity: high
    explains: [allocation-churn]
  - fires: a kernel lock beside cleared pages and TLB flushes
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 45 }
      - { name: clear_page_erms, module: kernel, share: 4 }
      - { name: flush_tlb_func, module: kernel, share: 2 }
    says: 45.0% is waiting
    explains: [lock-contention]
  - silent: a kernel lock beside the network, with a few pages
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 45 }
      - { name: tcp_sendmsg, module: kernel, share: 12 }
      - { name: clear_page_erms, module: kernel, share: 2 }
