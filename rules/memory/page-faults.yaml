id: page-faults
title: Fresh memory is mapped again and again
thresholds:
  min_share: 20
  min_seconds: 0.1             # in the kernel
  medium_share: 25
  high_share: 40
  max_fault_seconds: 0.000006  # the longest that one fault is taken to last
let:
  # An ordinary user gets no samples of the kernel, but its total time and where the faults happen.
  is_hidden: known(run.hidden_kernel_seconds)
  faults_often: page_faults * 20 >= functions.page_faults
  faulting: functions where page_faults > 0 and faults_often
  touching: (rows where own) + main_callers.function
  hidden_share: 100 * run.hidden_kernel_seconds / (run.hidden_kernel_seconds + run.cpu_seconds)
  # Ways in which the program itself, and not `free`, gives pages back.
  unmapping: main_callers where source matches '\b(munmap|madvise) *\('
  unmaps: unmapping.count > 0
  paging: (rows where not own or children.count == 0) + (rows.nest where is_loop and children.count == 0 and faults_often)
  origins: top(paging.allocations where share * 20 >= rows.share, 5)
  is_traced: unmaps or origins.count > 0
applies: not is_hidden or run.hidden_kernel_seconds >= min_seconds
select: if(is_hidden, faulting, page_work + (kernel_spin where kernel_spin_is_for == 'pages'))
except:
  Each page is touched once, which is first-touch: touches_pages_once
  In a very short run, touching the data once is a large share: not is_hidden and rows.seconds < min_seconds
  So few faults do not explain the time in the kernel: run.hidden_kernel_seconds > max_fault_seconds * functions.page_faults
cost: if(is_hidden, hidden_share, share)
cost_seconds: if(is_hidden, run.hidden_kernel_seconds / run.threads, seconds)
gain: if(is_hidden, ledger.kernel, wall_share ?? share)
when: cost >= min_share
estimate: true
severity: { high: cost >= high_share, medium: cost >= medium_share }
confidence: { high: not is_hidden and cost >= high_share, medium: true }
explains: [serial-section, poor-scaling, allocation-churn, lock-contention, unsampled-time]
covers: family('allocation')
locate:
  - unmapping + origins
  - { at: 'touching + touching.callers.function', lines: '(?i)\b(malloc|calloc|mmap|aligned_alloc|allocate) *\(|\bnew\b|vector<.*> *[a-z_0-9]+ *\(', candidate: true }
  - { at: 'loops where is_hidden and own and children.count == 0 and faults_often except rows.is_traced', also: true }
  - { at: 'main_callers where not is_hidden or (rows where own).count == 0 except rows.is_traced', also: true }
  - { at: hot_code, candidate: true }
seen: >-
  {{ cost | percent }} of the time is spent in the kernel[[{{ not is_hidden }}, providing, clearing and releasing pages]][[{{ (rows where family == 'kernel-lock').share >= 1 }};
  {{ kernel_spin.share | percent }} is waiting for the locks that guard them]].[[{{ is_hidden }}
  Its functions cannot be sampled here, but there were about {{ functions.page_faults }} page faults, most of them in {{ rows }}.]]
why: >-
  The first write to each page of a new block traps into the kernel. The C library gives a large block back as soon as it is freed,
  so a buffer that is allocated in every step pays this in every step. The samples fall on the line that first writes to it.
advice:
  - when: unmaps
    text: The program gives the pages back itself, at {{ unmapping }}. Keep the mapping between steps, and clear only what was written.
    changes_results: false
  - except: unmaps
    text: >-
      Make glibc keep freed memory, which needs no change of code: run with
      `GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1073741824`. The process then holds more memory.
    experiment: { env: { GLIBC_TUNABLES: 'glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1073741824' } }
    changes_results: false
  - except: unmaps
    text: Allocate the buffers once, and keep them between steps.{{ sharing_caution | plain }}
    changes_results: false
unless: The memory is touched only once, at start-up. Then the share shrinks in a longer run.
verify: '`/usr/bin/time -v` should count about one fault for each page that the program uses, however many steps it takes.'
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
  - silent: a kernel lock beside NUMA balancing and its TLB flushes
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 45 }
      - { name: smp_call_function_many_cond, module: kernel, share: 10 }
      - { name: do_numa_page, module: kernel, share: 5 }
  - silent: a kernel lock beside the network, with a few pages
    rows:
      - { name: native_queued_spin_lock_slowpath, module: kernel, share: 45 }
      - { name: tcp_sendmsg, module: kernel, share: 12 }
      - { name: clear_page_erms, module: kernel, share: 2 }
  - fires: an ordinary user sees the kernel's total and the faults
    run: { has_kernel_samples: false, wall_seconds: 2, profiled_seconds: 0.5, cpu_seconds: 0.5, hidden_kernel_seconds: 1.5 }
    rows:
      - { name: calibrate, per_thread: [90], page_faults: 50000 }
      - { name: memset, module: libc.so.6, per_thread: [9], page_faults: 280000, stack: ['calibrate at frame.c:5'] }
      - { name: load, per_thread: [1], page_faults: 10000 }
    says: most of them in `calibrate` and `memset`.
    never_says: '`load`'
    gain: 75
    confidence: medium
    explains: [unsampled-time]
  - fires: just enough time in the kernel
    run: { has_kernel_samples: false, wall_seconds: 0.4, profiled_seconds: 0.25, cpu_seconds: 0.25, hidden_kernel_seconds: 0.15 }
    rows: [{ name: calibrate, per_thread: [100], page_faults: 100000 }]
  - silent: time in the kernel with too few faults
    run: { has_kernel_samples: false, wall_seconds: 2, profiled_seconds: 0.5, cpu_seconds: 0.5, hidden_kernel_seconds: 1.5 }
    rows: [{ name: calibrate, per_thread: [100], page_faults: 200000 }]
  - fires: a buffer that a called function touches first
    run: { peak_bytes: 5e7 }
    rows:
      - { name: handle_mm_fault, module: kernel, share: 50, stack: ['fill at a.c:2', 'step at a.c:6'] }
      - { name: fill, share: 50, page_faults: 400000 }
    sources:
      a.c: |
        void fill(float *out, int n) {
          for (int i = 0; i < n; i++) out[i] = i;
        }
        void step(int n) {
          float *work = Allocate(n);
          fill(work, n);
          Release(work);
        }
    at: a.c:5
    says: GLIBC_TUNABLES
  - fires: the program gives the pages back itself
    rows: [{ name: zap_pte_range, module: kernel, share: 50, stack: ['blank at a.c:2'] }]
    sources: { a.c: "void blank(float *c) {\n  madvise(c, BYTES, MADV_DONTNEED);\n}\n" }
    at: a.c:2
    never_says: GLIBC_TUNABLES
  - silent: no more pages than the program holds at once
    run: { peak_bytes: 2e9 }
    rows: [{ name: handle_mm_fault, module: kernel, share: 50 }, { name: fill, share: 50, page_faults: 490000 }]
  - fires: huge pages, which are few but take long
    run: { wall_seconds: 2, peak_bytes: 1e8 }
    rows: [{ name: clear_huge_page, module: kernel, share: 50 }, { name: fill, share: 50, page_faults: 5000 }]
