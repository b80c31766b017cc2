id: slowdown
title: The run takes longer than the baseline
thresholds:
  min_percent: 3  # by which the run got longer
  medium_percent: 10
  high_percent: 25
let:
  before: baseline(elapsed)
  change: 100 * (elapsed - before) / before
except:
  Other programs took the CPUs: run.pairs == 1 and 2 * (run.preempted_percent - baseline(run.preempted_percent)) >= cost
  Without the waiting for a CPU it is within the noise: >-
    run.pairs == 1 and run.preempted_percent > baseline(run.preempted_percent) and
    elapsed * (100 - run.preempted_percent) / (before * (100 - baseline(run.preempted_percent))) <= 1 + run.noise_percent / 100
when: change > run.noise_percent and change >= min_percent
cost: 100 * (elapsed - before) / elapsed
cost_seconds: elapsed - before
# Half of all measurements of a true 10% come out lower, so it is low only once they rule that out.
severity: { high: change >= high_percent, medium: change + run.noise_percent >= medium_percent }
confidence: { high: run.pairs > 1 or change - run.noise_percent > run.noise_percent, medium: true }
locate: [slower_lines]
seen: >-
  It took {{ before | seconds }} and now takes {{ elapsed | seconds }}, which is {{ change | percent }} more.
  [[{{ not run.grew_alike }}The time grew most at {{ slower_lines }}.]]
advice:
  - when: run.grew_alike
    text: >-
      Check whether the program now does more work, with a larger input or more steps, or is built with other flags.
      All its large functions grew alike.[[{{ run.pairs == 1 }} A slower or busier machine looks the same.]]
  - when: not run.grew_alike and slower_lines.count > 0
    text: See what changed at {{ slower_lines.hottest }}, in the data that it works on, and in how often it runs.
  - when: not run.grew_alike and slower_lines.count == 0
    text: No line of the project's own is shown to have grown. Look for new waits, such as for files, locks or other processes, and for time in libraries.
unless: The change is meant to do more work. Then merge it, and write any saved baseline again.
verify: >-
  `perf-advisor compare --base BRANCH --build BUILD -- COMMAND` runs both versions in turn, until the difference is decided.
tests:
  - fires: one function takes twice as long
    baseline:
      run: { wall_seconds: 10 }
      rows: [{ name: solve, share: 70 }, { name: flux, share: 30 }, { loop: 'flux.c:4-6', share: 20 }, { loop: 'flux.c:8-9', share: 10 }]
    run: { wall_seconds: 12.6 }
    rows: [{ name: solve, share: 55.6 }, { name: flux, share: 44.4 }, { loop: 'flux.c:4-6', share: 23 }, { loop: 'flux.c:8-9', share: 21.4 }]
    severity: high
    at: flux.c:8-9
    never_says: larger input
  - fires: everything grew alike
    baseline: { run: { wall_seconds: 10 }, rows: [{ name: solve, share: 70 }, { name: flux, share: 30 }] }
    run: { wall_seconds: 12.4 }
    rows: [{ name: solve, share: 70 }, { name: flux, share: 30 }]
    severity: medium
    confidence: medium
    says: larger input
  - fires: one function grew while the others stayed put
    baseline: { run: { wall_seconds: 10 }, rows: [{ name: solve, share: 80 }, { name: flux, share: 20 }] }
    run: { wall_seconds: 11.2 }
    rows: [{ name: solve, share: 71.4 }, { name: flux, share: 28.6 }]
    severity: medium
    says: flux
  - silent: other programs took the CPUs
    baseline: { run: { wall_seconds: 10, preempted_percent: 1 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 15, preempted_percent: 33 }
    rows: [{ name: solve, share: 100 }]
  - silent: the baseline waited for a CPU too
    baseline: { run: { wall_seconds: 10, preempted_percent: 12 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 13, preempted_percent: 23 }
    rows: [{ name: solve, share: 100 }]
  - fires: twice the work on a machine that stays busy
    baseline: { run: { wall_seconds: 10, preempted_percent: 55 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 20, preempted_percent: 56 }
    rows: [{ name: solve, share: 100 }]
  - silent: less than one pair of runs can tell
    baseline: { run: { wall_seconds: 10 }, rows: [{ name: solve, share: 70 }, { name: flux, share: 30 }] }
    run: { wall_seconds: 11.9 }
    rows: [{ name: solve, share: 70 }, { name: flux, share: 30 }]
  - fires: it may be ten percent
    noise_percent: 2
    baseline: { run: { wall_seconds: 10 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 10.9 }
    rows: [{ name: solve, share: 100 }]
    severity: medium
  - fires: it is surely less
    noise_percent: 2
    baseline: { run: { wall_seconds: 10 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 10.4 }
    rows: [{ name: solve, share: 100 }]
    severity: low
  - silent: sure, but too little to matter
    noise_percent: 1
    baseline: { run: { wall_seconds: 10 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 10.25 }
    rows: [{ name: solve, share: 100 }]
  - not_checked: no baseline
    run: { wall_seconds: 10 }
    rows: [{ name: solve, share: 100 }]
