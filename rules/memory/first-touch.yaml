id: first-touch
title: Much of the time goes to touching memory for the first time
thresholds:
  min_share: 20
  min_seconds: 0.1  # in the kernel
  weight: 0.15      # like `removable`, but set low, since the cost comes only once
let:
  is_hidden: known(run.hidden_kernel_seconds)
  has_small_pages: 2 * faulted_bytes >= run.peak_bytes
applies: touches_pages_once ?? false
select: if(is_hidden, top(functions where page_faults > 0, 5), page_work)
except:
  The faults do not explain the time in the kernel: is_hidden and not has_small_pages
cost: if(is_hidden, ledger.kernel, share)
cost_seconds: if(is_hidden, run.hidden_kernel_seconds / run.threads, seconds)
when: cost >= min_share and paging_seconds >= min_seconds
# It happens once, so it must not outrank the limit of loops that a longer run repeats.
gain: cost * weight
severity: low
confidence: medium
explains: [unsampled-time]
locate: [rows where own, main_callers]
seen: >-
  {{ cost | percent }} of the time is spent in the kernel, which provides each page once[[, for the {{ run.peak_bytes | bytes }} that a process holds]].
why: The first write to each page traps into the kernel, which clears it. No buffer is allocated again and again, so reusing one gains nothing.
advice:
  - except: not has_small_pages
    text: >-
      Ask for huge pages, which take far fewer faults: run with `GLIBC_TUNABLES=glibc.malloc.hugetlb=1`. It needs glibc 2.35, and a kernel
      whose transparent huge pages are not set to `never`.
    experiment: { env: { GLIBC_TUNABLES: 'glibc.malloc.hugetlb=1' } }
    changes_results: false
  - text: Allocate and write only as much memory as the run needs.
    changes_results: false
unless: Real runs take many more steps, so that their start does not matter.
verify: Compare the wall time, and the minor faults that `/usr/bin/time -v` counts.
tests:
  - fires: as many pages as the program holds
    run: { wall_seconds: 0.7, peak_bytes: 2e8 }
    rows:
      - { name: handle_mm_fault, module: kernel, share: 22, stack: ['fill at a.c:2'] }
      - { name: fill, share: 78, page_faults: 49000 }
    at: a.c:2
    says: hugetlb
    gain: 3.3
  - silent: a little less
    run: { wall_seconds: 2, peak_bytes: 2e8 }
    rows: [{ name: handle_mm_fault, module: kernel, share: 18 }, { name: fill, share: 82, page_faults: 49000 }]
  - silent: a very short run
    run: { wall_seconds: 0.2, peak_bytes: 2e8 }
    rows: [{ name: handle_mm_fault, module: kernel, share: 40 }, { name: fill, share: 60, page_faults: 49000 }]
  - silent: many times the pages that the program holds
    run: { wall_seconds: 2, peak_bytes: 2e8 }
    rows: [{ name: handle_mm_fault, module: kernel, share: 50 }, { name: fill, share: 50, page_faults: 490000 }]
  - fires: perf's recording of a program that never gives a page back
    run: { wall_seconds: 2, samples: 2000 }
    rows: [{ name: handle_mm_fault, module: kernel, share: 50, stack: ['fill at a.c:2'] }]
  - fires: an ordinary user sees only the kernel's total
    run: { has_kernel_samples: false, wall_seconds: 2, profiled_seconds: 0.5, cpu_seconds: 0.5, hidden_kernel_seconds: 1.5, peak_bytes: 2e9 }
    rows: [{ name: fill, per_thread: [100], page_faults: 490000 }]
    explains: [unsampled-time]
