id: short-run
title: The run is too short to judge
kind: measurement
thresholds: { min_seconds: 0.8, min_samples: 200 }
let:
  sampled_seconds: run.profiled_seconds ?? run.wall_seconds
when: ((run.samples < min_samples) ?? false) or sampled_seconds < min_seconds and (run.samples ?? 0) < 4 * min_samples
severity:
  medium: run.samples < min_samples / 4 ?? sampled_seconds < min_seconds / 4
# A few dozen samples support no other finding.
explains: [code]
covers: functions where run.samples < min_samples / 4
seen: The profile covers only [[{{ sampled_seconds | seconds }}]][[{{ known(sampled_seconds) and known(run.samples) }} and ]][[{{ run.samples }} samples]].
why: With so few samples the shares are rough, and start-up weighs more than it does in a real run.
advice:
  - text: Profile a run of ten seconds or more, with more steps or an input of realistic size.
unless: Real runs are this short too; then start-up is worth looking at.
verify: Two profiles of the longer run should agree within a point or two.
tests:
  - fires: half a second
    run: { wall_seconds: 0.5 }
    rows: [{ name: solve, share: 100 }]
    severity: low
  - silent: ten seconds
    run: { wall_seconds: 10, samples: 9000 }
    rows: [{ name: solve, share: 100 }]
