id: poor-scaling
title: More threads or ranks bring little speedup
area: scaling
thresholds:
  max_efficiency: 70  # percent of the perfect speedup
  min_lost_share: 15  # against perfect scaling
  removable: 0.5
let:
  growth: run.threads / first_run(run.threads)
  speedup: first_run(elapsed) / elapsed
  # Under weak scaling the work grows with the threads, so equal times are the goal.
  ideal_speedup: if(run.is_weak_scaling, 1, growth)
  efficiency: 100 * speedup / ideal_speedup
  # Seconds beyond what perfect scaling from the first run would give.
  lost_seconds: seconds - (first_run(seconds) ?? 0) / ideal_speedup
applies: not run.is_one_thread and run.threads > 1 and growth > 1
except:
  Nearly equal times may be the goal: may_be_weak_scaling and 100 * speedup > max_efficiency
select: functions where share >= 1 and 100 * lost_seconds / elapsed >= 1
cost: min(100 * sum(rows, lost_seconds) / run.profiled_seconds, 100 - efficiency)
gain: cost * removable
when: efficiency <= max_efficiency and cost >= min_lost_share
confidence: { medium: run.is_weak_scaling or not (run.has_other_input or may_be_weak_scaling), low: true }
locate: ['top(rows where own, 3)']
seen: >-
  With {{ growth }} times the threads[[{{ run.is_weak_scaling }} and the work]] of the first run,
  [[{{ not run.is_weak_scaling }}the speedup is {{ speedup | times }}]][[{{ run.is_weak_scaling }}the time grows from {{ first_run(elapsed) | seconds }} to {{ elapsed | seconds }}]].
  Against perfect[[{{ run.is_weak_scaling }} weak]] scaling,
  {{ sum(rows, lost_seconds) | seconds }} are lost in {{ rows }}[[{{ count > 1 }}; {{ hottest.lost_seconds | seconds }} of them in {{ hottest }}]].
  [[{{ run.has_other_input and not run.is_weak_scaling }}The runs had other arguments, so their work may differ.]]
  [[{{ may_be_weak_scaling }}The report does not say whether the work grew too. If it did, only the growth of the time is lost.]]
why: >-
  Code that has no waits and still does not speed up competes for something that the cores share: most often memory bandwidth,
  or else a core's other hardware thread, or the kernel.
advice:
  - when: threads_moved and uses_openmp and ranks == 1
    text: The threads move between cores. Bind them with `OMP_PLACES=cores OMP_PROC_BIND=spread`.
    experiment: { env: { OMP_PROC_BIND: spread, OMP_PLACES: cores } }
    changes_results: false
  - text: If memory bandwidth is the limit, move less data by fusing loops and working in blocks that fit the cache.[[{{ not run.is_weak_scaling }} Until then, fewer cores do the same job.]]
    changes_results: only the order within a floating-point reduction
  - except: 2 * run.threads <= run.cpus
    text: If the machine has two hardware threads on each core, try one thread or rank for each physical core.
    changes_results: only the order within a floating-point reduction
unless: >-
  {{ if(run.is_weak_scaling, 'The work grew faster than the thread count.', 'The problem grew with the thread count, so that equal times are the goal.') | plain }}
verify: Repeat the series, and compare seconds.
tests:
  - fires: four threads are hardly faster than one
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 8, threads: 4 }
    rows: [{ name: triad, share: 100 }]
    says: 5.50 s
    never_says: Bind
  - silent: good scaling
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 2.7, threads: 4 }
    rows: [{ name: triad, share: 100 }]
  - fires: just enough
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100, threads: 1 }] }
    run: { wall_seconds: 3.7, threads: 4 }
    rows: [{ name: triad, share: 100 }]
    gain: 16
  - fires: a fifth of the loss is in listed code
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 5, threads: 4 }
    rows: [{ name: triad, share: 70 }]
  - silent: little of the loss is in listed code
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 5, threads: 4 }
    rows: [{ name: triad, share: 60 }]
  - silent: fair scaling
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 3.4, threads: 4 }
    rows: [{ name: triad, share: 100 }]
  - silent: nearly equal times in a series that does not say whether its work grows
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 11, threads: 4, has_unknown_scaling: true }
    rows: [{ name: triad, share: 100 }]
  - fires: such a series with twice the time, which is poor scaling of either kind
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 20, threads: 4, has_unknown_scaling: true }
    rows: [{ name: triad, share: 100 }]
    confidence: low
  - fires: such a series with a clear speedup, which only the same work can have
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 8, threads: 4, has_unknown_scaling: true }
    rows: [{ name: triad, share: 100 }]
    confidence: medium
  - silent: weak scaling with nearly equal times
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 12, threads: 4, is_weak_scaling: true }
    rows: [{ name: triad, share: 100 }]
  - fires: weak scaling with twice the time
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 20, threads: 4, is_weak_scaling: true, has_other_input: true }
    rows: [{ name: triad, share: 100 }]
    says: Against perfect weak scaling, 10.0 s are lost
    never_says: fewer cores
    confidence: medium
  - fires: other arguments leave a doubt
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 8, threads: 4, has_other_input: true }
    rows: [{ name: triad, share: 100 }]
    confidence: low
