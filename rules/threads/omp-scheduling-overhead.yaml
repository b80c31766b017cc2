id: omp-scheduling-overhead
title: Handing out loop iterations costs more than they do
thresholds: { min_share: 12 }
let:
  # In a stripped runtime the hand-out has no name, but the hot code's calls to it do.
  dynamic_loops: own_code.nest where share >= 1 and callees matches '(dynamic|runtime)_next|dispatch_next'
  unnamed: omp_wait where name == 'unknown_function' and dynamic_loops.count > 0 and ledger.barriers + ledger.uneven_steps >= min_share
applies: uses_openmp
select: family('omp-scheduling')
also: unnamed
when: share >= min_share
estimate: true
confidence: { high: family == 'omp-scheduling', medium: true }
explains: [scaling]
locate:
  - { at: hot_code, omp: dynamic-schedule }
  - { at: main_callers, extent: omp }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time goes to fetching the next chunk of a loop, in {{ rows }}.'
why: With a dynamic schedule, every chunk is taken from one counter that all threads share. The default chunk is one iteration.
advice:
  - text: If the iterations cost about the same, use `schedule(static)`. If not, give a chunk that takes at least some microseconds.
    changes_results: only the order within a floating-point reduction
    example:
      c:
        before: '#pragma omp parallel for schedule(dynamic)'
        after: '#pragma omp parallel for schedule(dynamic, 1024)'
      fortran:
        before: '!$omp parallel do schedule(dynamic)'
        after: '!$omp parallel do schedule(dynamic, 1024)'
unless: The whole loop is short. Then the region itself is the overhead, and the loop is better left serial.
verify: Profile again; the runtime's share should fall, and the threads should still finish together.
tests:
  - fires: a chunk of one iteration
    rows:
      - { name: gomp_iter_dynamic_next, module: libgomp.so.1, share: 55 }
  - silent: a barrier wait
    rows:
      - { name: gomp_iter_dynamic_next, module: libgomp.so.1, share: 1 }
      - { name: gomp_team_barrier_wait_end, module: libgomp.so.1, share: 30 }
  - fires: just enough
    rows: [{ name: gomp_iter_dynamic_next, module: libgomp.so.1, share: 13 }]
  - silent: a little less
    rows: [{ name: gomp_iter_dynamic_next, module: libgomp.so.1, share: 11 }]
  - fires: a stripped runtime, beside a loop that fetches chunks
    run: { wall_seconds: 2 }
    rows:
      - { name: unknown_function, module: libgomp.so.1, per_thread: [30, 30] }
      - { name: step._omp_fn.0, per_thread: [20, 20], callees: GOMP_loop_nonmonotonic_dynamic_next }
    explains: [omp-region-overhead]
