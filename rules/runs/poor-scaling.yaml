id: poor-scaling
title: More threads or ranks bring little speedup
area: scaling
thresholds: { max_efficiency: 70, min_lost_share: 15, removable: 0.5 }
let:
  growth: run.threads / first_run(run.threads)
  speedup: first_run(elapsed) / elapsed
  # Seconds beyond what perfect scaling from the first run would give.
  lost_seconds: seconds - (first_run(seconds) ?? 0) / growth
applies: not run.is_one_thread and run.threads > 1 and growth > 1
select: functions where share >= 1 and 100 * lost_seconds / elapsed >= 1
cost: min(100 * sum(rows, lost_seconds) / run.profiled_seconds, 100 - 100 * speedup / growth)
gain: cost * removable
when: 100 * speedup / growth <= max_efficiency and cost >= min_lost_share
confidence: medium
locate: ['top(rows where own, 3)']
seen: >-
  With {{ growth }} times the threads of the first run, the speedup is {{ speedup | times }}. Against perfect scaling,
  {{ sum(rows, lost_seconds) | seconds }} are lost in {{ rows }}[[{{ count > 1 }}; {{ hottest.lost_seconds | seconds }} of them in {{ hottest }}]].
why: >-
  Code that has no waits and still does not speed up competes for something that the cores share: most often memory bandwidth,
  or else a core's other hardware thread, or the kernel.
advice:
  - text: Use one thread for each physical core, spread over all sockets (`OMP_PLACES=cores OMP_PROC_BIND=spread`), and initialize the data in parallel.{{ binding_caution | plain }}
    changes_results: only the order within a floating-point reduction
  - text: If memory bandwidth is the limit, move less data by fusing loops and working in blocks that fit the cache. Until then, fewer cores do the same job.
    changes_results: only the order within a floating-point reduction
unless: The problem grew with the thread count, so that equal times are the goal.
verify: Repeat the series, and compare seconds.
tests:
  - fires: four threads are hardly faster than one
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: triad, share: 100 }] }
    run: { wall_seconds: 8, threads: 4 }
    rows: [{ name: triad, share: 100 }]
    says: 5.50 s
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
