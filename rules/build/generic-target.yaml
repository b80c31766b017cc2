id: generic-target
title: The build does not use this CPU's instructions
area: vectorization
thresholds: { min_share: 40, min_helper_share: 10, high_helper_share: 30, min_loop_share: 5, removable: 0.05, removable_of_helpers: 0.75 }
let:
  helpers: family('target-helpers')
applies: not is_arm
select: (own_code where share >= 1 and has_generic_target) + helpers
except:
  No hot loop in it computes with floats or vectors: own and (nest where self_share >= min_loop_share and (fp_operations > 0 or vectorization_ratio > 0)).count == 0
when: share >= min_share or helpers.share >= min_helper_share
gain: share * removable + helpers.share * removable_of_helpers
severity: { high: helpers.share >= high_helper_share, medium: helpers.share >= min_helper_share }
confidence: { high: helpers.share >= min_helper_share, medium: true }
locate: [helpers.main_callers, 'top(rows where own, 3)']
seen: >-
  {{ if(helpers.count == count, 'The hot code calls routines that stand in for single instructions', 'The hot code was built for the oldest x86-64 CPUs') | plain }}.
  [[{{ helpers.share >= 1 }}{{ helpers.share | percent }} of the time is spent in {{ helpers }}.]]
why: The default target has only 128-bit vectors, and no instructions for fused multiply-add, rounding or counting bits.
advice:
  - text: Build with {{ target_flag }}, or name the CPU if you build on another. `-march=x86-64-v3` suits most machines since 2015; before GCC 11 and Clang 12, use `-march=haswell`.
    changes_results: fused multiply-add rounds once instead of twice; `-ffp-contract=off` prevents that
unless: One binary must run on old CPUs too, or the code is limited by memory bandwidth.
verify: Compare the wall time of the two builds.
tests:
  - fires: the default target
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -mtune=generic -march=x86-64 -O3 }]
    severity: low
  - fires: a named target without AVX
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -march=nocona -O2 }]
  - silent: another architecture
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -mcpu=power9 -O3 }]
  - silent: built for the machine
    rows: [{ name: solve, share: 90, build: GNU C17 12.2.0 -march=znver3 -O3 }]
  - fires: just enough
    rows:
      - { name: solve, share: 41, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 6, fp_operations: 4 }
    gain: 2
  - fires: a small loop computes
    rows:
      - { name: parse, share: 90, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 84, fp_operations: 0, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 6, fp_operations: 4 }
  - silent: a little less
    rows: [{ name: solve, share: 39, build: GNU C17 12.2.0 -march=x86-64 -O3 }]
  - silent: the hot loop has only scalar integer work
    rows:
      - { name: parse, share: 90, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 86, fp_operations: 0, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 4, fp_operations: 4 }
  - silent: few stand-ins
    rows: [{ name: __popcountdi2, share: 9 }]
  - fires: stand-ins for an instruction
    rows: [{ name: __popcountdi2, share: 16 }]
    severity: medium
    gain: 13
  - fires: many stand-ins
    rows: [{ name: __popcountdi2, share: 31 }]
    severity: high
