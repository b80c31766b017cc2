id: generic-target
title: The build does not use this CPU's instructions
area: vectorization
thresholds:
  min_share: 40
  min_helper_share: 10        # in routines that stand in for newer instructions
  high_helper_share: 30
  min_loop_share: 5
  removable: 0.05
  removable_of_helpers: 0.75  # as `removable`, for those routines
let:
  helpers: family('target-helpers')
  # `low-vector-length-use` takes these loops over where the CPU's vector width is known.
  narrow_loops: hot_loops where self_share >= min_loop_share and gains_from_width and has_generic_target
applies: not is_arm
select: narrow_loops + helpers
except:
  The CPU has no wider vectors: own and run.vector_bits <= vector_bits
when: share >= min_share or helpers.share >= min_helper_share
gain: share * removable + helpers.share * removable_of_helpers
severity: { high: helpers.share >= high_helper_share, medium: helpers.share >= min_helper_share }
confidence: { high: helpers.share >= min_helper_share, medium: true }
locate: [helpers.main_callers, 'top(rows where own, 3)']
seen: >-
  {{ if(helpers.count == count, 'The hot code calls routines that stand in for single instructions', 'Vectorized hot loops were built for the oldest x86-64 CPUs') | plain }}.
  [[{{ helpers.share >= 1 }}{{ helpers.share | percent }} of the time is spent in {{ helpers }}.]]
why: The default target has only 128-bit vectors, and no instructions for fused multiply-add, rounding or counting bits.
advice:
  - when: known(flag('native'))
    text: >-
      Build with {{ flag('native') }}, or name the CPU of the run if you build on another.[[ Add {{ flag('no-fma') }} if products must round as before.]]
    experiment: { flags: [native] }
    changes_results: fused multiply-add rounds once instead of twice
  - except: known(flag('native'))
    text: Build this code for the CPU that runs it. Your compiler's manual names the flag, or the module to load.
    changes_results: fused multiply-add rounds once instead of twice
unless: One binary must run on old CPUs too, or the loops wait for memory.
verify: Compare the wall time of the two builds.
tests:
  - fires: vectorized loops, built for the default target
    rows:
      - &generic { name: solve, share: 90, build: GNU C17 12.2.0 -mtune=generic -march=x86-64 -O3 }
      - &vectorized { loop: 'a.c:1-3', share: 90, vectorization_ratio: 100, vector_bits: 128 }
    says: Build with `-march=native`
    severity: low
  - fires: a named target without AVX
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -march=nocona -O2 }, *vectorized]
  - fires: an unknown compiler
    rows: [{ name: solve, share: 90 }, { loop: 'a.c:1-3', share: 90, vectorization_ratio: 100, sse_instructions: 9 }]
    never_says: -march
  - silent: another architecture
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -mcpu=power9 -O3 }, *vectorized]
  - silent: built for the machine
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -march=znver3 -O3 }, *vectorized]
  - silent: a CPU without wider vectors
    run: { vector_bits: 128 }
    rows: [*generic, *vectorized]
  - not_checked: nothing is known of the loops
    rows: [*generic]
  - fires: just enough, with a small loop
    rows:
      - *generic
      - { loop: 'a.c:1-3', share: 35, vectorization_ratio: 100 }
      - { loop: 'a.c:5-7', share: 6, vectorization_ratio: 100 }
    gain: 2
  - silent: a little less, beside a tiny loop
    rows:
      - *generic
      - { loop: 'a.c:1-3', share: 39, vectorization_ratio: 100 }
      - { loop: 'a.c:5-7', share: 4, vectorization_ratio: 100 }
  - silent: a scalar loop
    rows: [*generic, { loop: 'a.c:1-3', share: 90, fp_operations: 4, vectorization_ratio: 0 }]
  - silent: a loop over more data than the caches hold
    rows: [*generic, { loop: 'a.c:1-3', share: 90, vectorization_ratio: 100, footprint_bytes: 1e9 }]
  - silent: a loop that waits for the divider
    rows: [*generic, { loop: 'a.c:1-3', share: 90, vectorization_ratio: 100, divider_cycles: 9, issue_cycles: 2, chain_cycles: 1 }]
  - silent: few stand-ins
    rows: [{ name: __popcountdi2, share: 9 }]
  - fires: stand-ins for an instruction
    rows: [{ name: __popcountdi2, share: 16 }]
    severity: medium
    gain: 13
  - fires: many stand-ins
    rows: [{ name: __popcountdi2, share: 31 }]
    severity: high
