id: false-sharing
title: Threads write to the same cache lines
limit: false sharing
thresholds:
  min_slowdown: 1.1   # the time on each of several threads over that on one
  min_share: 30
  min_function_share: 5
  min_seen_share: 10  # on accesses that were seen to share a line
let:
  watched_code: (loops + functions) where own and known(false_sharing_share)
  seen_code: watched_code where false_sharing_share >= 1
  is_seen: seen_code.false_sharing_share >= min_seen_share ?? false
  # The registers showed the addresses of most of the program's own time, so no second run is needed.
  is_ruled_out: not is_seen and run.count == 1 and watched_code.self_share >= own_code.share - watched_code.self_share
  slower_code: own_code where first_run(run.threads) == ranks and share >= min_function_share and threads > ranks and seconds >= min_slowdown * first_run(seconds)
# Threads that each run code of their own share lines too.
applies: is_threaded or is_seen
select: if(is_seen or is_ruled_out, seen_code, slower_code)
except:
  The runs may not have done the same work: not is_seen and (run.is_weak_scaling or may_be_weak_scaling or run.has_other_input)
# Limited memory bandwidth stops a speedup. Only sharing makes the same work take longer than on one thread.
when: is_seen or (share >= min_share and work.seconds >= min_slowdown * first_run(work.seconds) except is_ruled_out)
cost: if(is_seen, false_sharing_share, share)
gain: if(is_seen, cost, share * (1 - first_run(seconds) * ranks / run.threads / seconds))
confidence: { high: is_seen, medium: true }
explains: [poor-scaling, load-imbalance, loops, vectorization]
columns: [threads]
locate:
  - { at: rows, sites: false-sharing }
  - { at: rows, sites: sampled }
  - rows
seen: >-
  [[{{ is_seen }}{{ cost | percent }} of the time goes to accesses in {{ rows }} to cache lines of which another thread writes or reads
  other bytes at the same time.]][[{{ not is_seen }}With {{ run.threads }} threads, each spends {{ seconds | seconds }} in {{ rows }}. One thread did all of that work in
  {{ first_run(seconds) | seconds }}, and no lock or atomic accounts for the difference.]]
why: >-
  Cores exchange memory in cache lines of 64 bytes or more. When threads write to different variables in one line, such as
  neighbouring elements of an array with one entry for each thread, every write takes the line from the other cores.
advice:
  - text: Keep each thread's state in local variables and store it once at the end, or give each thread's entry a cache line of its own. 128 bytes suffice on most CPUs; A64FX needs 256.
    changes_results: false
    example:
      c:
        before: 'typedef struct { long hits; } Tally;   // Tally tally[THREADS]'
        after: 'typedef struct { _Alignas(128) long hits; } Tally;   // on the heap, use aligned_alloc(128, ...)'
      cpp:
        before: 'struct Tally { long hits; };   // std::vector<Tally> tally(threads)'
        after: 'struct alignas(128) Tally { long hits; };'
      fortran:
        before: 'real(8) :: tally(threads)       ! tally(me) = tally(me) + x'
        after: 'real(8) :: tally(16, threads)   ! tally(1, me) = tally(1, me) + x'
unless: The runs did not do the same amount of work, or the threads really update the same variables.
verify: The threaded run should now beat the one-thread run. Where hardware counters exist, `perf c2c` names the line.
tests:
  - fires: two threads take longer than one
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: follow, share: 100, threads: 1 }] }
    run: { wall_seconds: 1.8 }
    rows:
      - { name: follow, per_thread: [50, 50] }
  - silent: limited by memory bandwidth
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: triad, share: 100, threads: 1 }] }
    run: { wall_seconds: 0.9 }
    rows:
      - { name: triad, per_thread: [50, 50] }
  - silent: weak scaling
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: follow, share: 100, threads: 1 }] }
    run: { wall_seconds: 1.8, is_weak_scaling: true }
    rows: [{ name: follow, per_thread: [50, 50] }]
  - silent: a series that does not say whether its work grows
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: follow, share: 100, threads: 1 }] }
    run: { wall_seconds: 1.8, has_unknown_scaling: true }
    rows: [{ name: follow, per_thread: [50, 50] }]
  - silent: a larger input
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: follow, share: 100, threads: 1 }] }
    run: { wall_seconds: 1.8, has_other_input: true }
    rows: [{ name: follow, per_thread: [50, 50] }]
  - not_checked: one run cannot tell
    run: { wall_seconds: 1.8 }
    rows:
      - { name: follow, per_thread: [50, 50] }
  - fires: two functions that are just enough together
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: follow, share: 15, threads: 1 }, { name: tally, share: 2, threads: 1 }, { name: solve, share: 83, threads: 1 }] }
    run: { wall_seconds: 1.15 }
    rows:
      - { name: solve, per_thread: [34, 34] }
      - { name: follow, per_thread: [13, 13] }
      - { name: tally, per_thread: [3, 3] }
  - silent: a little less, beside a small function
    earlier:
      - { run: { wall_seconds: 1, threads: 1 }, rows: [{ name: follow, share: 15, threads: 1 }, { name: tally, share: 2, threads: 1 }, { name: solve, share: 83, threads: 1 }] }
    run: { wall_seconds: 1.15 }
    rows:
      - { name: solve, per_thread: [34, 34] }
      - { name: follow, per_thread: [14, 14] }
      - { name: tally, per_thread: [2, 2] }
  - fires: it is why the run does not scale
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: follow, share: 100, threads: 1 }] }
    run: { wall_seconds: 12 }
    rows: [{ name: follow, per_thread: [50, 50] }]
    explains: [poor-scaling]
  - fires: seen in the registers of one run
    run: { wall_seconds: 2 }
    rows:
      - { name: tally, per_thread: [50, 50] }
      - { loop: 'a.c:1-3', share: 99, false_sharing_share: 11 }
    says: other bytes at the same time
    never_says: One thread did
    confidence: high
  - silent: too little of that
    run: { wall_seconds: 2 }
    rows:
      - { name: tally, per_thread: [50, 50] }
      - { loop: 'a.c:1-3', share: 99, false_sharing_share: 9 }
  - not_checked: the registers show only a small part of the time
    run: { wall_seconds: 2 }
    rows:
      - { name: tally, per_thread: [50, 50] }
      - { loop: 'a.c:1-3', share: 30, false_sharing_share: 0 }
  - fires: a producer and a consumer
    run: { wall_seconds: 2 }
    rows:
      - { name: produce, per_thread: [50, 0] }
      - { loop: 'a.c:1-3', share: 49, false_sharing_share: 30 }
      - { name: consume, per_thread: [0, 50], self_share: 50, false_sharing_share: 30 }
