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
  min_target_changes: 30    # percent of the calls
  min_counted_part: 0.2     # of the cycles, at 15 for each miss
  max_random_bytes: 500000
  max_thread_rate: 6        # GB/s
  removable: 0.7
  high_gain: 25
let:
  # Where the CPU counted its misses, those decide.
  counted_part: branch_misses * 15 / cycles
  lost_cycles: measured_cycles - least_cycles
  # The evidence is time that nothing else accounts for.
  loses_cycles: >-
    data_branches > 0 and measured_cycles >= min_slowdown * least_cycles
    and lost_cycles >= min_lost_cycles and lost_cycles <= max_branch_cycles * data_branches
  changes_target: indirect_calls > 0 and target_changes >= min_target_changes
select: loops where own and self_share >= min_loop_share and innermost and (loses_cycles or changes_target or counted_part >= min_counted_part ?? false)
except:
  The CPU counted few misses: counted_part < min_counted_part
  It may be missing the cache: random_bytes > max_random_bytes or stride_n + stride_unknown > 0 and stride_used_bytes < 32
  It waits on a load whose address is not seen: unseen_share > self_share / 2
  It may be waiting for memory: thread_bandwidth > max_thread_rate or thread_bandwidth > 1 and footprint_bytes > last_cache_bytes
  It has slow instructions: fp_divisions + square_roots + integer_divisions + atomics + gathers > 0
  Other threads use its cache lines: false_sharing_share + true_sharing_share >= 1
cost: sum(rows, if(known(counted_part), self_share * min(1, counted_part), changes_target, self_share, self_share * lost_cycles / measured_cycles))
when: cost >= min_share
gain: cost * removable
severity: { high: gain >= high_gain and hottest.loses_cycles, medium: true }
# Samples lie many iterations apart, so they do not show whether the targets come in runs.
confidence: { medium: hottest.loses_cycles or known(hottest.branch_misses) }
explains: [vectorization, function-not-inlined]
covers: own_code where rows.changes_target and children.count == 0 and callers.hottest.name == rows.name
columns: [data_branches, iteration_nanoseconds]
locate:
  - { at: rows, sites: branch }
  - { at: rows, also: true }
seen: >-
  [[The CPU counted {{ hottest.branch_misses }} mispredictions in {{ hottest.cycles }} cycles of {{ hottest }}. ]][[{{ hottest.loses_cycles }}An iteration of {{ hottest }} takes {{ hottest.measured_cycles }} cycles, where its instructions need
  {{ hottest.least_cycles }}. It branches on its data, and neither memory nor a slow instruction accounts for the difference.]][[{{ hottest.changes_target }}{{ hottest }}
  calls through a pointer, and {{ hottest.target_changes | percent }} of the sampled iterations have another target than the one before.]]
why: The CPU guesses each branch and runs ahead. A wrong guess costs 15 to 20 cycles, and on unordered data up to every other guess is wrong.
advice:
  - when: hottest.changes_target
    text: Keep the objects of each type together, by sorting them once or with a container for each type.
    changes_results: the objects are visited in another order
  - except: hottest.changes_target
    text: >-
      Unless the test guards an index, a pointer or a divisor, compute without the branch. Do the work in both cases and let the
      condition choose the value, or advance the output position by it.
    changes_results: false
    example:
      c:
        before: if (x[i] > limit) out[n++] = x[i];
        after: |
          out[n] = x[i];   // out needs room for one more
          n += x[i] > limit;
      fortran:
        before: if (x(i) > limit) total = total + x(i)
        after: total = total + merge(x(i), 0d0, x(i) > limit)
  - except: hottest.changes_target
    text: If the data is passed over many times, sort or partition it by the condition once.
    changes_results: only if a floating-point sum is reordered
unless: "{{ if(hottest.changes_target, 'The targets come in long runs or follow a short pattern, which the CPU learns.', 'The values are denormal, which also slows a loop and leaves no trace in its code.') | plain }}"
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
      - { name: draw, share: 40 }
      - { loop: 'a.c:1-3', share: 40, data_branches: 0, indirect_calls: 1, target_changes: 50 }
      - { name: area, share: 60, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
    says: each type together
    explains: [function-not-inlined]
  - silent: objects that are mostly sorted
    rows:
      - { name: draw, share: 40 }
      - { loop: 'a.c:1-3', share: 40, data_branches: 0, indirect_calls: 1, target_changes: 20 }
      - { name: area, share: 60, instructions: 4, calls: 0, stack: ['draw at a.c:2'] }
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
