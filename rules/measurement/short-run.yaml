id: short-run
title: The run is too short to judge
kind: measurement
thresholds:
  min_seconds: 0.8  # that were sampled
  min_samples: 200
  max_blocked: 80   # percent of the run; one that is blocked for more cannot have many samples
  margin: 4         # a run is clearly long enough, or far too short, by this factor
let:
  sampled_seconds: run.profiled_seconds ?? run.wall_seconds
except:
  It has plenty of samples: run.samples >= margin * min_samples
  It lasts, and is blocked nearly all the while: ledger.blocked >= max_blocked and run.wall_seconds >= min_seconds
when: run.samples < min_samples ?? false or sampled_seconds < min_seconds
severity:
  medium: run.samples < min_samples / margin ?? sampled_seconds < min_seconds / margin
# A few dozen samples support no other finding.
explains: [code]
covers: functions where run.samples < min_samples / margin
seen: The profile covers only [[{{ sampled_seconds | seconds }}]][[{{ known(sampled_seconds) and known(run.samples) }} and ]][[{{ run.samples }} {{ if(run.samples == 1, 'sample', 'samples') | plain }}]].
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
  - silent: few samples, because the program sleeps
    run: { wall_seconds: 1.2, profiled_seconds: 0.01, cpu_seconds: 0.01, samples: 10, blocked_seconds: 1.19 }
    rows: [{ name: solve, per_thread: [100] }]
  - fires: it sleeps only some of the time
    run: { wall_seconds: 1, profiled_seconds: 0.4, cpu_seconds: 0.4, samples: 400, blocked_seconds: 0.6 }
    rows: [{ name: solve, per_thread: [100] }]
  - silent: ten seconds
    run: { wall_seconds: 10, samples: 9000 }
    rows: [{ name: solve, share: 100 }]
  - silent: nearly a second
    run: { wall_seconds: 0.9, samples: 210 }
    rows: [{ name: solve, share: 100 }]
  - fires: few samples
    run: { wall_seconds: 9, samples: 190 }
    rows: [{ name: solve, share: 100 }]
    severity: low
  - fires: a few dozen samples, which support nothing else
    run: { samples: 45 }
    rows: [{ name: memcpy, module: libc.so.6, share: 100 }]
    severity: medium
    explains: [memory-copy]
  - fires: somewhat more samples
    run: { samples: 55 }
    rows: [{ name: memcpy, module: libc.so.6, share: 100 }]
    leaves: [memory-copy]
