id: generic-target
title: The build does not use this CPU's instructions
thresholds: { min_share: 40, min_helper_share: 10 }
let:
  helpers: family('target-helpers')
  computes: (nest where self_share >= 5 and (fp_operations > 0 or vectorization_ratio > 0)).count > 0 ?? true
applies: not is_arm
select: (own_code where share >= 1 and has_generic_target and computes) + helpers
when: share >= min_share or helpers.share >= min_helper_share
gain: helpers.share * 0.75 + share * 0.05
severity: { high: helpers.share >= 3 * min_helper_share, medium: helpers.share >= min_helper_share }
confidence: { high: helpers.share >= min_helper_share, medium: true }
locate: [helpers.main_callers, 'top(rows where own, 3)']
seen: >-
  {{ if(helpers.count == count, 'The hot code calls routines that stand in for single instructions', 'The hot code was built for the oldest x86-64 CPUs') | plain }}.
  [[{{ helpers.share >= 1 }}{{ helpers.share | percent }} of the time is spent in {{ helpers }}.]]
why: The default target has only 128-bit vectors, and no instructions for fused multiply-add, rounding or counting bits.
advice:
  - text: Build with {{ target_flag }}, or name the CPU if you build on another. `-march=x86-64-v3` suits most machines since 2015.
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
