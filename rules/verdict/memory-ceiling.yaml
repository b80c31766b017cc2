id: memory-ceiling
title: Most of the time is at the limit of the memory's bandwidth, and the cores are busy
limit: memory bandwidth
verdict: efficient
thresholds:
  min_share: 60
  min_cache_multiple: 2  # the data over the last-level cache
  min_ceiling_part: 0.8  # of the machine's measured bandwidth
  min_work: 80           # percent of the threads' wall time
# With cores left idle, more threads would get more bandwidth.
select: sweeping_loops where threads >= run.cpus and footprint_bytes >= min_cache_multiple * run.cache_bytes and memory_rate >= min_ceiling_part * run.memory_bandwidth
when: self_share >= min_share and ledger.work >= min_work
locate: []
seen: >-
  Loops with {{ self_share | percent }} of the time move data at {{ hottest.memory_rate }} GB/s, and [[{{ hottest.memory_rate < run.memory_bandwidth }}this machine gives
  {{ run.memory_bandwidth }} GB/s]][[{{ hottest.memory_rate >= run.memory_bandwidth }}a test of this machine's memory got no more]].
advice:
  - text: Only moving fewer bytes, or more memory channels, can make this run much faster.
tests:
  - fires: a triad at the ceiling
    run: { wall_seconds: 10, threads: 1, cpus: 1, cache_bytes: 32e6, memory_bandwidth: 20 }
    rows:
      - { name: triad, share: 65 }
      - { loop: 'a.c:1-3', share: 65, threads: 1, footprint_bytes: 1e8, thread_bandwidth: 17 }
      - { name: rest, share: 35 }
    says: 17 GB/s, and this machine gives 20 GB/s
  - fires: a loop that beats the test of the machine
    run: { wall_seconds: 10, threads: 1, cpus: 1, cache_bytes: 32e6, memory_bandwidth: 20 }
    rows:
      - { name: triad, share: 100 }
      - { loop: 'a.c:1-3', share: 100, threads: 1, footprint_bytes: 1e9, thread_bandwidth: 22 }
    never_says: 20 GB/s
  - silent: data that is partly in the cache
    run: { wall_seconds: 10, threads: 1, cpus: 1, cache_bytes: 32e6, memory_bandwidth: 20 }
    rows:
      - { name: triad, share: 100 }
      - { loop: 'a.c:1-3', share: 100, threads: 1, footprint_bytes: 5e7, thread_bandwidth: 22 }
  - silent: a little below it
    run: { wall_seconds: 10, threads: 1, cpus: 1, cache_bytes: 32e6, memory_bandwidth: 20 }
    rows:
      - { name: triad, share: 65 }
      - { loop: 'a.c:1-3', share: 65, threads: 1, footprint_bytes: 1e9, thread_bandwidth: 15 }
      - { name: rest, share: 35 }
  - silent: much time elsewhere
    run: { wall_seconds: 10, threads: 1, cpus: 1, cache_bytes: 32e6, memory_bandwidth: 20 }
    rows:
      - { name: triad, share: 55 }
      - { loop: 'a.c:1-3', share: 55, threads: 1, footprint_bytes: 1e9, thread_bandwidth: 17 }
      - { name: rest, share: 45 }
  - silent: a program that also sleeps
    run: { wall_seconds: 10, threads: 1, cpus: 1, cache_bytes: 32e6, memory_bandwidth: 20, profiled_seconds: 7, cpu_seconds: 7 }
    rows:
      - { name: triad, share: 65 }
      - { loop: 'a.c:1-3', share: 65, threads: 1, footprint_bytes: 1e9, thread_bandwidth: 17 }
      - { name: rest, share: 35 }
  - silent: one thread on a machine with more
    run: { wall_seconds: 10, threads: 1, cpus: 8, cache_bytes: 32e6, memory_bandwidth: 20 }
    rows:
      - { name: triad, share: 100 }
      - { loop: 'a.c:1-3', share: 100, threads: 1, footprint_bytes: 1e9, thread_bandwidth: 19 }
