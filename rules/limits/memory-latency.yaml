id: memory-latency
title: A hot loop waits for memory at random addresses
limit: memory latency
area: loops
thresholds:
  min_share: 20
  min_loop_share: 2
  min_cache_part: 0.5        # the data over the last-level cache
  min_miss_cycles: 20        # lost for each indirect access or branch, where the addresses are not seen
  min_gather_cycles: 100     # the same for a gather instruction
  min_far_bytes: 4000000     # more than the caches of one core hold
  min_slowdown: 4            # the measured cycles over those that the instructions need, for data of that size
  max_cycles_per_miss: 2000  # where the CPU counted its cache misses
  medium_share: 35
  removable: 0.4
let:
  spreads_wide: random_share >= min_loop_share and random_bytes >= min_cache_part * last_cache_bytes
  # With calls or inner loops, the part of an iteration that these accesses take is at least their part of the run.
  lost_cycles: (measured_cycles - least_cycles) ?? measured_cycles * (random_share + unseen_share) / 100
  loses_cycles: lost_cycles >= min_miss_cycles * (stride_indirect + data_branches) + min_gather_cycles * gathers
  # The last-level cache is slow too, but a core hides much of that unless each load needs the one before.
  leaves_core: >-
    random_bytes >= min_far_bytes and random_share >= self_share - random_share
    and (pointer_chains > 0 or loses_cycles or data_branches == 0 and measured_cycles >= min_slowdown * least_cycles)
  # A load can overwrite the register that held its address. Then the time that it takes has to tell.
  takes_long: >-
    unseen_share >= self_share - unseen_share and loses_cycles
    and (known(least_cycles) or fp_divisions + square_roots + integer_divisions + atomics == 0)
  look_up: indirect_access ?? other_call
  is_seen: spreads_wide or leaves_core
  # A core overlaps the misses of a straight loop by itself.
  is_straight: hottest.innermost and hottest.data_branches == 0 and hottest.calls == 0 and not known(other_call)
  # A look-up that was not inlined is a function without a loop.
  code: loops + (functions where known(random_share))
select: code where own and self_share >= min_loop_share and spreads_wide
also: code where own and self_share >= min_loop_share and (leaves_core or takes_long)
except:
  The CPU counted few misses: cycles > max_cycles_per_miss * cache_misses except leaves_core
cost: sum(rows, if(is_seen, random_share, unseen_share))
when: cost >= min_share
gain: cost * removable
confidence: { high: hottest.spreads_wide and hottest.is_loop, medium: true }
severity: { medium: cost >= medium_share }
explains: [vectorization, hotspot, dependency-chain, function-not-inlined]
columns: [random_share, random_bytes]
locate:
  - top(rows, 2)
  - { at: rows.hottest, sites: random-access, also: true }
seen: >-
  {{ cost | percent }} of the time is spent waiting on indirect accesses in {{ rows }}.[[{{ hottest.is_seen }} They follow no order and
  spread over {{ hottest.random_bytes | bytes }}.]][[ The caches hold {{ run.cache_bytes | bytes }}.]][[ An iteration takes
  {{ hottest.measured_cycles }} cycles{{ clock_note | plain }}, where its instructions need {{ hottest.least_cycles }}.]]
why: The CPU fetches ahead only along a steady stride. An access takes about 15 ns from the last-level cache, and 100 ns from memory.
max_steps: 3
advice:
  - when: hottest.pointer_chains > 0
    text: >-
      Each address comes from the load before it, so nothing can be fetched ahead. Walk several lists or queries in one loop,
      or store the nodes in an array in the order in which they are visited.
    changes_results: false
  - when: is_straight
    except: hottest.pointer_chains > 0
    text: &sort >-
      Sort the look-ups[[ of {{ indirect_access }}]] by address, or renumber the data, so that neighbouring iterations use neighbouring memory. That pays where one
      order serves many passes.
    changes_results: only if a floating-point sum is reordered
  - except: hottest.pointer_chains > 0
    text: >-
      Work out the address that [[{{ look_up }}]][[{{ not known(look_up) }}the loop]] will need 4 to 16 iterations later, and prefetch
      it[[{{ not is_fortran }} with `__builtin_prefetch`]]. Stop before the end of the indices.
    changes_results: false
  - except: is_straight or hottest.pointer_chains > 0
    text: *sort
    changes_results: only if a floating-point sum is reordered
  - when: hottest.spreads_wide
    text: >-
      Put the data on huge pages, so that fewer accesses also miss the table of pages. With glibc 2.35 or later, `GLIBC_TUNABLES=glibc.malloc.hugetlb=1` does
      that, unless the system does already.
    changes_results: false
    experiment: { env: { GLIBC_TUNABLES: glibc.malloc.hugetlb=1 } }
  - text: Make the data smaller, with narrower types or without the fields that this loop does not read, so that more of it stays in the cache.
unless: The accesses are meant to be random, as in a benchmark of the memory.
verify: Compare the loop's seconds. With data of some hundred kilobytes it shows what is at stake.
tests:
  - fires: look-ups in a large table
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 60, random_bytes: 134e6, vectorization_ratio: 0 }]
    says: prefetch
    severity: medium
    gain: 24
    explains: [loop-not-vectorized]
  - fires: a long list
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 60, random_bytes: 96e6, vectorization_ratio: 0, pointer_chains: 1 }]
    never_says: prefetch
  - fires: two loops that are just enough
    rows:
      - { loop: 'a.c:1-3', share: 90, random_share: 18, random_bytes: 17e6, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 5, random_share: 3, random_bytes: 17e6, vectorization_ratio: 0 }
    severity: low
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-3', share: 90, random_share: 19, random_bytes: 17e6, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 5, random_share: 1.5, random_bytes: 17e6, vectorization_ratio: 0 }
  - silent: a table that fits the cache
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 80, random_bytes: 12e6, vectorization_ratio: 0 }]
  - fires: a slow load whose address is lost
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 0, unseen_share: 85, gathers: 0, stride_indirect: 1, data_branches: 0, iteration_nanoseconds: 10, chain_cycles: 6, divider_cycles: 0, issue_cycles: 2 }]
    confidence: medium
    says: takes 30 cycles
  - silent: a faster one
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 0, unseen_share: 85, gathers: 0, stride_indirect: 1, data_branches: 0, iteration_nanoseconds: 7, chain_cycles: 6, divider_cycles: 0, issue_cycles: 2 }]
  - fires: misses that the CPU counted too
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 60, random_bytes: 134e6, cycles: 3e9, cache_misses: 2e6 }]
  - silent: the CPU counted hardly any
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 60, random_bytes: 134e6, cycles: 3e9, cache_misses: 1e6 }]
  - fires: a look-up that was not inlined
    rows: [{ name: find, share: 80, self_share: 80, instructions: 6, calls: 0, random_share: 78, random_bytes: 134e6 }]
    confidence: medium
    explains: [function-not-inlined]
  - fires: a list in the last-level cache
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 85, random_bytes: 6e6, pointer_chains: 1, recurrences: 1, chain_cycles: 4, divider_cycles: 0, issue_cycles: 1 }]
    says: spread over 6
    explains: [dependency-chain]
  - silent: a shorter list
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 85, random_bytes: 3e6, pointer_chains: 1 }]
  - fires: a table there that slows the loop
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 85, random_bytes: 6e6, pointer_chains: 0, data_branches: 0, iteration_nanoseconds: 2, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: one whose misses the core hides
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 85, random_bytes: 6e6, pointer_chains: 0, data_branches: 0, iteration_nanoseconds: 1, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - fires: a slow gather
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 0, unseen_share: 85, gathers: 1, stride_indirect: 1, data_branches: 0, iteration_nanoseconds: 50, chain_cycles: 1, divider_cycles: 0, issue_cycles: 2 }]
  - silent: a gather that some CPUs take as long for in their cache
    rows: [{ loop: 'a.c:1-3', share: 90, random_share: 0, unseen_share: 85, gathers: 1, stride_indirect: 1, data_branches: 0, iteration_nanoseconds: 30, chain_cycles: 1, divider_cycles: 0, issue_cycles: 2 }]
  - fires: look-ups in a loop with a call
    rows: [{ loop: 'a.c:1-3', share: 35, calls: 1, random_share: 32, unseen_share: 0, random_bytes: 6e6, gathers: 0, stride_indirect: 2, data_branches: 1, iteration_nanoseconds: 70 }]
  - silent: the same where the callee may take the time
    rows: [{ loop: 'a.c:1-3', share: 35, calls: 1, random_share: 32, unseen_share: 0, random_bytes: 6e6, gathers: 0, stride_indirect: 2, data_branches: 1, iteration_nanoseconds: 50 }]
