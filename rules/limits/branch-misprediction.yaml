id: branch-misprediction
title: The CPU cannot predict the branches of a hot loop
limit: mispredicted branches
area: loops
thresholds:
  min_share: 15
  min_loop_share: 10
  min_slowdown: 4           # the measured cycles over those that the instructions need
  min_lost_cycles: 6        # in an iteration
  max_branch_cycles: 25     # what one branch can lose in an iteration
  min_waiting_part: 0.33    # of the samples, on the first instruction after a branch or a call
  min_waiting_slowdown: 2   # as min_slowdown, where those samples show the wait
  min_target_changes: 30    # percent of the calls
  min_counted_part: 0.2     # of the cycles, that counted misses take at 15 cycles each
  max_random_bytes: 500000  # over which random accesses spread; beyond it, cache misses may be the cause
  max_fp_part: 0.67         # of the samples, on floating arithmetic; denormal numbers put all the lost time there
  max_thread_rate: 6        # GB/s
  removable: 0.7
  medium_share: 30          # where only the places of the samples tell
  high_gain: 25
let:
  miss_cycles: 15
  half_line_bytes: 32
  # Where the CPU counted its misses, those decide.
  counted_part: branch_misses * miss_cycles / cycles
  lost_cycles: measured_cycles - least_cycles
  # The evidence is time that nothing else accounts for.
  loses_cycles: >-
    data_branches > 0 and measured_cycles >= min_slowdown * least_cycles
    and lost_cycles >= min_lost_cycles and lost_cycles <= max_branch_cycles * data_branches
  # The evidence is where the samples land, so it needs no pace, and holds for a function without a loop too.
  waits_at_branches: branch_share >= min_waiting_part * self_share
  slow_entries: own_code where entry_share >= 1 and entry_share >= min_waiting_part * share
  # Samples lie many iterations apart, so objects in runs of one type look mixed too. But the CPU does not wait for those.
  changes_target: >-
    indirect_calls > 0 and target_changes >= min_target_changes and slow_entries.callers.hottest.name == name
    and slow_entries.entry_share >= min_waiting_part * (slow_entries.share + self_share)
  is_mispredicted: waits_at_branches or innermost and (loses_cycles or counted_part >= min_counted_part)
  is_inferred: is_mispredicted except waits_at_branches or changes_target
select: hot_loops where self_share >= min_loop_share and innermost and loses_cycles
also: >-
  (hot_loops where changes_target or self_share >= min_loop_share and is_mispredicted)
  + (own_code where self_share >= min_loop_share and waits_at_branches)
except:
  The CPU counted few misses: counted_part < min_counted_part except changes_target
  It is about as fast as its instructions allow: measured_cycles < min_waiting_slowdown * least_cycles
  It may be missing the cache: is_inferred and (random_bytes > max_random_bytes or stride_n + stride_unknown > 0 and stride_used_bytes < half_line_bytes)
  It waits on a load whose address is not seen: is_inferred and unseen_share > self_share / 2
  It may be waiting for memory: is_inferred and (thread_bandwidth > max_thread_rate or thread_bandwidth > 1 and footprint_bytes > last_cache_bytes)
  It has slow instructions: is_inferred and fp_divisions + square_roots + integer_divisions + atomics + gathers > 0
  It waits for floating arithmetic, as on denormal numbers: is_inferred and fp_share > max_fp_part * self_share
  Other threads use its cache lines: false_sharing_share + true_sharing_share >= 1
cost: >-
  sum(rows, if(changes_target, self_share + slow_entries.entry_share, known(counted_part), self_share * min(1, counted_part),
  known(lost_cycles), self_share * lost_cycles / measured_cycles, branch_share))
when: cost >= min_share
gain: cost * removable
severity: { high: gain >= high_gain and hottest.loses_cycles, medium: cost >= medium_share or hottest.is_inferred or hottest.loses_cycles }
confidence: { high: hottest.loses_cycles and hottest.waits_at_branches, medium: true }
explains: [vectorization, function-not-inlined, dependency-chain]
# A small callee gets the samples of the wait, which is not the cost of calling it.
covers: >-
  own_code where children.count == 0 and callers.hottest.name == rows.name
  and (rows.changes_target or rows.branch_share >= min_waiting_part * (share + rows.self_share))
columns: [data_branches, branch_share, iteration_nanoseconds]
locate:
  - { at: rows, sites: branch }
  - { at: rows, also: true }
seen: >-
  [[The CPU counted {{ hottest.branch_misses }} mispredictions in {{ hottest.cycles }} cycles of {{ hottest }}. ]][[{{ hottest.loses_cycles }}An iteration
  of {{ hottest }} takes {{ hottest.measured_cycles }} cycles{{ clock_note | plain }}, where its instructions need {{ hottest.least_cycles }}. ]][[{{ hottest.is_inferred and hottest.loses_cycles }}It
  branches on its data, and neither memory nor a slow instruction accounts for the difference.]][[{{ hottest.waits_at_branches }}For
  {{ branch_share | percent }} of the time the CPU waits for the first instruction after a branch in {{ rows }}, on both of its ways.]][[{{ hottest.changes_target }}{{ hottest }}
  calls {{ slow_entries }} through a pointer, and for {{ slow_entries.entry_share | percent }} of the time the CPU waits for their first instruction.]]
why: The CPU guesses each branch and runs ahead. A wrong guess costs 15 to 20 cycles, and on unordered data up to every other guess is wrong.
max_steps: 3
advice:
  - when: hottest.changes_target
    text: Keep the objects of each type together, by sorting them once or with a container for each type.
    changes_results: the objects are visited in another order
  - when: hottest.is_loop and dependence_cause == 'packing'
    text: >-
      Drop the branch[[ on {{ data_test }}]]: store the element in every iteration, and add the outcome of the test, 0 or 1, to {{ dependence_write }}. The output
      needs room for one more element.
    changes_results: only in the element after the last one that is kept
  - except: hottest.changes_target or hottest.is_loop and dependence_cause == 'packing'
    text: >-
      Unless the test[[{{ hottest.is_loop and hottest.data_branches == 1 }} {{ data_test }}]] guards an index, a pointer or a divisor, compute without the branch. Do the work in both
      cases, and let the outcome choose only the value, as in `s += test ? x : 0` or Fortran's `merge`. A compiler can turn a product with 0 or 1 back into a branch.
    changes_results: false
  - when: hottest.data_branches > 2 and hottest.fp_operations == 0
    except: hottest.changes_target
    text: If a series of tests only maps a small integer to a value, look that value up in a table.
    changes_results: false
  - except: hottest.changes_target
    text: If the data is passed over many times, sort or partition it by the condition once.
    changes_results: only if a floating-point sum is reordered
unless: The code is too large for the instruction cache, which also makes the CPU wait after a jump.
verify: Run it once on sorted or constant data. If it is no faster, the branches are not the cause.
tests:
  - fires: a test of random bytes
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 3, vectorization_ratio: 0, random_bytes: 4e5, thread_bandwidth: 4, footprint_bytes: 8e6 }]
    says: takes 15 cycles
    gain: 55
    severity: high
    explains: [loop-not-vectorized]
  - fires: two loops that are just enough
    rows:
      - { loop: 'a.c:1-3', share: 11, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 2.5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }
      - { loop: 'a.c:5-7', share: 11, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 2.5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-3', share: 15, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }
      - { loop: 'a.c:5-7', share: 9, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }
  - silent: few cycles are lost
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 2, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: most cycles are needed
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 5 }]
  - silent: more is lost than a branch can lose
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 12, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: look-ups that miss the cache
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1, random_bytes: 8e5 }]
  - silent: a fast sweep through memory
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1, thread_bandwidth: 8 }]
  - fires: virtual calls on mixed objects
    rows:
      - { name: draw, share: 20 }
      - { loop: 'a.c:1-3', share: 20, data_branches: 0, indirect_calls: 1, target_changes: 50 }
      - { name: area, share: 40, entry_share: 20, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
      - { name: volume, share: 40, entry_share: 20, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
    says: each type together
    explains: [function-not-inlined]
  - fires: a branch that guards a tiny call
    rows:
      - { name: sum, share: 46 }
      - { loop: 'a.c:1-3', share: 46, data_branches: 1, indirect_calls: 0, calls: 1, branch_share: 38 }
      - { name: weight, share: 49, instructions: 5, calls: 0, stack: ['sum at a.c:2'] }
    explains: [function-not-inlined]
  - silent: objects in runs of one type, which samples show as mixed
    rows:
      - { name: draw, share: 20 }
      - { loop: 'a.c:1-3', share: 20, data_branches: 0, indirect_calls: 1, target_changes: 50 }
      - { name: area, share: 40, entry_share: 15, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
      - { name: volume, share: 40, entry_share: 15, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
  - silent: objects that are mostly sorted
    rows:
      - { name: draw, share: 20 }
      - { loop: 'a.c:1-3', share: 20, data_branches: 0, indirect_calls: 1, target_changes: 20 }
      - { name: area, share: 40, entry_share: 20, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
      - { name: volume, share: 40, entry_share: 20, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
  - fires: a search that is too short to have a pace
    rows: [{ loop: 'a.c:1-3', share: 90, data_branches: 1, branch_share: 36, random_bytes: 2e6, recurrences: 1, chain_cycles: 5, divider_cycles: 0, issue_cycles: 2 }]
    says: on both of its ways
    gain: 25
    severity: medium
    explains: [dependency-chain]
  - fires: a function that is called for each element
    rows: [{ name: classify, share: 60, self_share: 60, branch_share: 25 }]
    severity: low
  - silent: few samples after the branches
    rows: [{ loop: 'a.c:1-3', share: 90, data_branches: 1, branch_share: 25, iteration_nanoseconds: 1, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - fires: more of them
    rows: [{ loop: 'a.c:1-3', share: 90, data_branches: 1, branch_share: 40, iteration_nanoseconds: 1, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: as many, in a loop that loses little time
    rows: [{ loop: 'a.c:1-3', share: 90, data_branches: 1, branch_share: 40, iteration_nanoseconds: 0.6, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: denormal numbers in a loop with a branch
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, branch_share: 0, fp_share: 80, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - fires: a branch around one addition, where the two ways share their samples
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, branch_share: 0, fp_share: 55, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - fires: a branch that is wrong every time
    rows: [{ loop: 'a.c:1-3', share: 99, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 7, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - fires: a smaller loss
    rows: [{ loop: 'a.c:1-3', share: 22, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
    severity: medium
  - fires: a larger loss
    rows: [{ loop: 'a.c:1-3', share: 50, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
    severity: high
  - fires: misses that the CPU counted
    rows: [{ loop: 'a.c:1-3', share: 90, cycles: 3e9, branch_misses: 5e7 }]
    says: The CPU counted
  - silent: lost time, but few counted misses
    rows: [{ loop: 'a.c:1-3', share: 100, cycles: 3e9, branch_misses: 3.6e7, data_branches: 1, indirect_calls: 0, iteration_nanoseconds: 5, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - not_checked: a report without instructions
    rows: [{ name: classify, share: 90 }]
