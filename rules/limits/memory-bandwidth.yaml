id: memory-bandwidth
title: Loops run as fast as memory delivers their data
limit: memory bandwidth
area: loops
thresholds:
  min_share: 20
  min_loop_share: 3
  min_cache_multiple: 2    # the loop's data over the last-level cache
  min_ceiling_part: 0.6    # of the bandwidth that was measured on the machine
  min_thread_rate: 10      # GB/s, where that was not measured
  removable: 0.15
let:
  copies: family('memory-copy')
  # Where the memory's rate was not measured, the loop's cycles must show that it waits.
  is_at_ceiling: memory_rate >= min_ceiling_part * run.memory_bandwidth ?? (thread_bandwidth >= min_thread_rate and not is_mostly_arithmetic)
select: sweeping_loops where self_share >= min_loop_share and footprint_bytes >= min_cache_multiple * run.cache_bytes and is_at_ceiling
when: self_share >= min_share
cost: self_share
gain: self_share * removable
severity: low
confidence: { high: known(run.memory_bandwidth), medium: true }
explains: [vectorization, hotspot, memory-copy]
# Beside such loops, a copy is one more of them.
covers: copies where copies.share < rows.self_share / 2
columns: [footprint_bytes, thread_bandwidth]
locate: ['top(rows, 5)']
seen: >-
  {{ cost | percent }} of the time is spent in {{ rows }}. The hottest passes over {{ hottest.footprint_bytes | bytes }} at
  {{ hottest.memory_rate }} GB/s[[{{ hottest.memory_rate < run.memory_bandwidth }}; this machine gives {{ run.memory_bandwidth }} GB/s to as many
  threads]][[{{ hottest.memory_rate >= run.memory_bandwidth }}, and a test of this machine's memory with as many threads got no more]]. The caches hold
  {{ run.cache_bytes | bytes }}.
why: The cores wait for memory, so faster arithmetic, wider vectors and compiler flags gain little. Only moving fewer bytes helps.
max_steps: 3
advice:
  - when: hottest.threads == 1 and run.cpus > 1
    except: hottest.function.dependence == 'carried' or hottest.function.dependence_cause in ['gather', 'scatter']
    text: >-
      {{ hottest.function.race_check | plain }}Share the iterations[[ of the loop in line {{ hottest.function.loop_line }}]] among threads, since one core cannot use all of
      the memory's bandwidth.[[ They need {{ hottest.function.private_clauses }}.]][[ Add {{ hottest.function.reduction_clauses }}.]]
    changes_results: only if a floating-point sum is reordered
  - when: not is_arm and (known(filled_array) or hottest.stores > 0 and not known(loop_line))
    text: >-
      Write [[{{ filled_array }}, which the loop never reads,]][[{{ not known(filled_array) }}any array that the loop never reads]] with streaming stores, such as
      `_mm_stream_pd`. An ordinary store first reads the cache line that it is about to replace. They need aligned addresses, and `_mm_sfence()` before
      another thread reads the array.
    changes_results: false
  - when: count > 1
    text: >-
      Where these loops pass over the same arrays one after another, and each uses only the elements of its own iteration, merge them or run them all on one block
      that fits the cache before the next.
    changes_results: only if a floating-point sum is reordered
  - when: copies.share >= min_loop_share
    text: Copying and filling take another {{ copies.share | percent }}. Swap buffers instead of copying one into the other.
    changes_results: false
  - text: Store the arrays in a smaller type where that is exact enough, such as single precision or 32-bit indices.
    changes_results: true
unless: The data of production runs is small enough for the cache.
verify: Compare the seconds of these loops. They should fall in step with the bytes moved.
tests:
  - fires: two threads at the ceiling
    run: { cpus: 2, cache_bytes: 32e6, memory_bandwidth: 25 }
    rows:
      - { loop: 'a.c:1-3', share: 70, footprint_bytes: 960e6, thread_bandwidth: 14, stores: 1, vectorization_ratio: 0, threads: 2 }
      - { name: memcpy, module: libc.so.6, share: 25 }
    says: 960 MB at 28 GB/s, and a test of this machine's memory with as many threads got no more
    explains: [loop-not-vectorized, memory-copy]
  - fires: two loops that are just enough
    run: { cache_bytes: 32e6, memory_bandwidth: 25 }
    rows:
      - { loop: 'a.c:1-3', share: 17, footprint_bytes: 70e6, thread_bandwidth: 16, stores: 1, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 4, footprint_bytes: 70e6, thread_bandwidth: 16, stores: 1, vectorization_ratio: 0 }
    says: 16 GB/s; this machine gives 25 GB/s
    gain: 3
  - silent: a little less, beside a small loop
    run: { cache_bytes: 32e6, memory_bandwidth: 25 }
    rows:
      - { loop: 'a.c:1-3', share: 19, footprint_bytes: 70e6, thread_bandwidth: 16, stores: 1, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 2, footprint_bytes: 70e6, thread_bandwidth: 16, stores: 1, vectorization_ratio: 0 }
  - silent: data that nearly fits the cache
    run: { cache_bytes: 32e6, memory_bandwidth: 25 }
    rows: [{ loop: 'a.c:1-3', share: 90, footprint_bytes: 50e6, thread_bandwidth: 30, stores: 1, vectorization_ratio: 0 }]
  - silent: half of what the machine gives
    run: { cache_bytes: 32e6, memory_bandwidth: 25 }
    rows: [{ loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 13, stores: 1, vectorization_ratio: 0 }]
  - fires: a fast thread on a machine that was not measured
    run: { cache_bytes: 32e6 }
    rows: &waiting
      - { loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 11, stores: 1, iteration_nanoseconds: 2, divider_cycles: 0, chain_cycles: 1, issue_cycles: 1 }
    confidence: medium
  - silent: a slower one
    run: { cache_bytes: 32e6 }
    rows:
      - { loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 9, stores: 1, iteration_nanoseconds: 2, divider_cycles: 0, chain_cycles: 1, issue_cycles: 1 }
  - not_checked: one whose instructions may take the time
    run: { cache_bytes: 32e6 }
    rows: [{ loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 11, stores: 1 }]
  - not_checked: caches of unknown size
    rows: *waiting
  - silent: a loop on the divider
    run: { cache_bytes: 32e6, memory_bandwidth: 25 }
    rows: [{ loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 16, stores: 1, vectorization_ratio: 0, iteration_nanoseconds: 4, divider_cycles: 9, chain_cycles: 1, issue_cycles: 2 }]
  - silent: eight threads that take turns on one core
    run: { cpus: 1, cache_bytes: 32e6, memory_bandwidth: 25 }
    rows: [{ loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 3, threads: 8 }]
  - silent: a stream that skips most of what it passes
    run: { cache_bytes: 32e6, memory_bandwidth: 25 }
    rows: [{ loop: 'a.c:1-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 60 }]
  - fires: a sweep in place is not given to threads
    run: { cpus: 2, cache_bytes: 32e6, memory_bandwidth: 25 }
    rows: [{ loop: 'a.c:2-3', share: 90, footprint_bytes: 960e6, thread_bandwidth: 16, stores: 1, threads: 1 }]
    sources:
      a.c: |
        void main(int n, double *u) {
          for (int i = 0; i < n; i++)
            u[i] = u[i + 1];
        }
    never_says: among threads
