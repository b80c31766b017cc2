id: atomic-contention
title: Atomic updates of shared data are the bottleneck
limit: atomic updates
thresholds: { min_share: 8 }
let:
  line_bytes: 64
  # On x86-64 an atomic has no symbol: it shows in the instructions, or else on the sampled lines.
  inline_share: atomic_share ?? omp_atomic_share
  helpers: family('atomic') where not (module matches '^lib(g|i)?omp')
  # The code that holds the atomics, or most likely calls their helpers.
  updating: if(own, hottest, main_callers.count > 0, main_callers.function.hottest, hot_code.hottest)
  has_directive: updating.omp has 'atomic'
  takes_tickets: updating.source matches '(?i)atomic +capture|= *[\w.>-]*(fetch_add|fetch_and_add)'
select: helpers + ((loops + functions) where own and self_share >= 1 and inline_share >= 1)
except:
  Each thread updates a variable of its own, in a line that they share: false_sharing_share > inline_share / 2
  Each thread updates a cache line of its own: run.threads > ranks and true_sharing_share + false_sharing_share == 0 and footprint_bytes == line_bytes * threads
cost: sum(rows, if(own, inline_share, share))
when: cost >= min_share
estimate: true
confidence: { high: is_threaded, medium: true }
explains: [load-imbalance, false-sharing, poor-scaling, loops, vectorization]
columns: [atomic_share, max_thread_seconds, threads]
locate:
  - { at: rows, omp: atomic }
  - { at: rows, sites: atomic }
  - main_callers
  - { at: hot_code, omp: atomic, lines: 'fetch_add|compare_exchange', candidate: true }
  - { at: hot_code, candidate: true }
seen: >-
  {{ cost | percent }} of the time goes to atomic operations, in {{ rows }}[[{{ is_threaded }}, on {{ run.threads }} threads]].
  [[{{ run.count > 1 }}Between runs, compare the seconds: the share rises whenever other code gets faster.]]
why: >-
  An atomic update needs sole ownership of its cache line[[{{ is_threaded ?? true }}, so threads that update nearby data take the
  line from each other]]. An atomic floating-point addition is a compare-and-swap loop that starts again after every collision.
  No optimization level changes this.
max_steps: 3
advice:
  - when: takes_tickets
    text: >-
      The code uses the value that the atomic returns. Take a block of values in one update, and hand them out within the thread. If they are
      slots in a list, collect the items first and take exactly as many, since unused values would leave gaps.
    changes_results: the values are handed out in another order
  - when: has_directive
    except: takes_tickets
    text: >-
      If nothing reads the totals before the loop ends, replace the atomics with a `reduction` clause, which gives each thread a copy
      and merges them once. Each copy is on its thread's stack, so for a large array raise both `OMP_STACKSIZE` and `ulimit -s`.{{ updating.reduction_caution | plain }}
    changes_results: the order of the additions changes, which atomics leave open too
    example:
      c:
        before: '#pragma omp parallel for   // with `omp atomic` above f[k] += w'
        after: '#pragma omp parallel for reduction(+ : f[:n])'
      fortran:
        before: '!$omp parallel do   ! with `omp atomic` above f(k) = f(k) + w'
        after: '!$omp parallel do reduction(+:f)'
  - except: has_directive or takes_tickets
    text: >-
      If nothing reads the totals before the loop ends, let each thread add into a copy of its own, and merge the copies once.
      [[{{ uses_openmp }}A `reduction` clause does both; for a large array it needs a higher `OMP_STACKSIZE` and `ulimit -s`.]]
    changes_results: the order of the additions changes, which atomics leave open too
  - except: takes_tickets
    text: >-
      If the copies would be too large, let each thread write only the elements it owns (compute a pair twice, or colour the
      work so that no two threads touch one element), and sum in a local variable before each write.
    changes_results: the order of the additions changes
unless: The atomics count references or hand out work; then take larger pieces at a time. Never just drop the `atomic`.
verify: Profile again and compare wall time, which should now fall as threads are added.
tests:
  - fires: an outline compare-and-swap, with the source of its likely caller
    run: { threads: 64, wall_seconds: 20 }
    rows:
      - { name: __aarch64_cas8_relax, share: 46, threads: 64 }
      - { name: 'push(double*, int) [clone ._omp_fn.0]', share: 36, threads: 64 }
    sources:
      push.cpp: |
        void push(double *f, int n) {
        #pragma omp parallel for
          for (int i = 0; i < n; i++) {
        #pragma omp atomic
            f[i / 2] += 1;
          }
        }
    at: push.cpp:4-5
    says: replace the atomics with a `reduction`
  - fires: a counter whose value is used, which no reduction can replace
    rows: [{ loop: 'a.c:2-6', share: 90, atomic_share: 60 }]
    sources: { a.c: "void main(int n) {\n  for (int i = 0; i < n; i++) {\n#pragma omp atomic capture\n    slot = used++;\n    out[slot] = i;\n  }\n}\n" }
    says: Take a block
    never_says: reduction
  - fires: inline atomics
    rows:
      - { loop: 'a.c:3-9', share: 90, atomic_share: 60 }
    says: 60.0%
  - silent: the runtime's own atomics
    rows:
      - { name: __aarch64_ldadd4_acq_rel, module: libgomp.so.1, share: 12 }
      - { name: solve, share: 88, atomic_share: 2 }
  - fires: just enough
    rows: [{ name: __aarch64_cas8_relax, share: 8.8 }]
  - silent: a little less
    rows: [{ name: __aarch64_cas8_relax, share: 7.2 }]
  - fires: the atomics keep the loop scalar
    rows: [{ loop: 'a.c:1-3', share: 90, vectorization_ratio: 0, atomic_share: 60 }]
    explains: [loop-not-vectorized]
  - silent: counters of their own in one line
    rows: [{ loop: 'a.c:3-9', share: 90, atomic_share: 80, false_sharing_share: 80 }]
  - silent: counters in lines of their own
    rows: [{ name: count, per_thread: [45, 45] }, { loop: 'a.c:3-9', share: 90, atomic_share: 80, threads: 2, footprint_bytes: 128, false_sharing_share: 0, true_sharing_share: 0 }]
  - fires: two counters that both threads update
    rows: [{ name: count, per_thread: [45, 45] }, { loop: 'a.c:3-9', share: 90, atomic_share: 80, threads: 2, footprint_bytes: 128, false_sharing_share: 0, true_sharing_share: 80 }]
  - fires: an update in a function that the region calls
    rows: [{ loop: 'a.c:2-5', share: 90, atomic_share: 60 }]
    sources: { a.c: "void main(int n) {\n  for (int i = 0; i < n; i++) {\n#pragma omp atomic\n    total += i;\n  }\n}\n" }
    says: as an argument
