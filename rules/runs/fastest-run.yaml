id: fastest-run
title: The runs differ in speed
thresholds:
  min_difference: 5  # percent by which a run is behind the fastest
let:
  min_function_share: 2
  min_difference_part: 0.2
  best: fastest_run(elapsed)
  behind_percent: 100 * (elapsed - best) / elapsed
  is_behind: behind_percent >= min_difference
  slower_code: functions where share >= min_function_share and seconds - fastest_run(seconds) >= min_difference_part * (elapsed - best)
applies: run.count > 1
except:
  The last run is only faster for having more threads: not is_behind and first_run(run.threads) != run.threads
  The work grew with the threads: run.is_weak_scaling or run.has_other_input and first_run(run.threads) != run.threads
  The work may have grown with the threads: may_be_weak_scaling
when: is_behind or 100 * (first_run(elapsed) - best) / first_run(elapsed) >= min_difference
severity: { low: is_behind, info: true }
confidence: medium
seen: >-
  {{ fastest_run(run.label) }} is the fastest, with {{ best | seconds }} against
  {{ if(is_behind, elapsed, first_run(elapsed)) | seconds }} for {{ if(is_behind, run.label, first_run(run.label)) }}.
  [[{{ is_behind }}Most of the difference is in {{ slower_code }}.]]
advice:
  - text: Prefer the settings of {{ fastest_run(run.label) }}, once you have checked that its results are right.
unless: The runs had other inputs or machines, or the difference is within the noise between repetitions.
tests:
  - fires: the first build was faster
    earlier:
      - { run: { label: gcc, wall_seconds: 13 }, rows: [{ name: resid, share: 100 }] }
    run: { label: clang, wall_seconds: 19 }
    rows: [{ name: resid, share: 100 }]
    says: '`gcc` is the fastest'
  - silent: equal times
    earlier:
      - { run: { wall_seconds: 13 }, rows: [{ name: resid, share: 100 }] }
    run: { wall_seconds: 13.1 }
    rows: [{ name: resid, share: 100 }]
  - fires: just enough
    earlier:
      - { run: { wall_seconds: 100 }, rows: [{ name: resid, share: 100 }] }
    run: { wall_seconds: 106 }
    rows: [{ name: resid, share: 100 }]
  - silent: a little less
    earlier:
      - { run: { wall_seconds: 100 }, rows: [{ name: resid, share: 100 }] }
    run: { wall_seconds: 104 }
    rows: [{ name: resid, share: 100 }]
  - silent: a series that does not say whether its work grows
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: resid, share: 100 }] }
    run: { wall_seconds: 13, threads: 4, has_unknown_scaling: true }
    rows: [{ name: resid, share: 100 }]
  - silent: weak scaling
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: resid, share: 100 }] }
    run: { wall_seconds: 13, threads: 4, is_weak_scaling: true }
    rows: [{ name: resid, share: 100 }]
  - silent: more threads on another input
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: resid, share: 100 }] }
    run: { wall_seconds: 13, threads: 4, has_other_input: true }
    rows: [{ name: resid, share: 100 }]
