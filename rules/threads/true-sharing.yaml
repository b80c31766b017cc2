id: true-sharing
title: Threads keep writing to the same variable
limit: a shared variable
thresholds: { min_share: 25, min_loop_share: 5, removable: 0.6 }
applies: run.threads > ranks
select: hot_loops where self_share >= min_loop_share and shared_variable_share >= 1
also: own_code where shared_variable_share >= min_loop_share
except:
  Its updates are atomic, which has a rule of its own: atomics > 0
cost: shared_variable_share
when: cost >= min_share
gain: cost * removable
# The samples show that the threads meet there, but not how fast the write would be without that.
confidence: medium
explains: [poor-scaling, loops, vectorization]
columns: [threads, shared_variable_share]
locate:
  - { at: rows, sites: sampled }
  - rows
seen: '{{ cost | percent }} of the time goes to writes in {{ rows }} to one variable, which another thread uses at the same time.'
why: Each write takes the variable's cache line from the other cores. Padding does not help, since the threads use the same bytes.
advice:
  - text: >-
      Let each thread work on a local copy, and combine the copies once at the end, as a `reduction` clause does. Unless a lock
      guards the variable, the present code also has a data race.
    changes_results: no update is lost any more, and a floating-point sum adds in another order
  - text: If other threads must see it meanwhile, as with a progress counter, write it only once in some thousand iterations.
    changes_results: the other threads see it later
verify: Compare the wall time, which should now fall as threads are added.
tests:
  - fires: a counter that two threads raise
    rows:
      - { name: count, per_thread: [50, 50] }
      - { loop: 'a.c:1-3', share: 99, atomics: 0, true_sharing_share: 30, shared_variable_share: 30, vectorization_ratio: 0 }
    gain: 18
    explains: [loop-not-vectorized]
  - fires: a loop and a function that are just enough
    rows:
      - { name: count, per_thread: [50, 50], self_share: 10, shared_variable_share: 6 }
      - { loop: 'a.c:1-3', share: 90, atomics: 0, shared_variable_share: 20 }
  - silent: a little less, beside a small part
    rows:
      - { name: count, per_thread: [50, 50], self_share: 10, shared_variable_share: 4 }
      - { loop: 'a.c:1-3', share: 90, atomics: 0, shared_variable_share: 22 }
  - not_checked: a report without registers
    rows: [{ name: count, per_thread: [50, 50] }]
  - silent: a small array that is written in one phase and read in the next
    rows:
      - { name: forces, per_thread: [50, 50] }
      - { loop: 'a.c:1-3', share: 99, atomics: 0, true_sharing_share: 80, shared_variable_share: 0 }
  - silent: an atomic counter
    rows:
      - { name: count, per_thread: [50, 50] }
      - { loop: 'a.c:1-3', share: 99, atomics: 1, true_sharing_share: 90, shared_variable_share: 90 }
