id: thread-pinning
title: Threads move between cores
thresholds: { min_stability: 70 }
let:
  is_bound: env('OMP_PROC_BIND') != ''
applies: run.threads > 1 and (run.profiler == 'maqao' ?? true)
when: run.affinity_stability < min_stability
severity: low
confidence: medium
seen: Threads stayed on one core for only {{ run.affinity_stability | percent }} of their time.
why: A thread that moves leaves its cached data behind, and may end up far from its memory. Timings also vary more.
advice:
  - when: is_threaded
    except: is_bound
    text: Bind the threads with `OMP_PROC_BIND=close OMP_PLACES=cores`, or `spread` if the code is limited by memory bandwidth.{{ binding_caution | plain }}
    changes_results: false
  - when: ranks > 1
    text: Bind each rank to as many cores as it has threads, N, with `mpirun --map-by slot:PE=N --bind-to core` in Open MPI or `srun -c N --cpu-bind=cores`.
    changes_results: false
  - when: ranks == 1 and (is_bound or not is_threaded)
    text: Check the binding with `OMP_DISPLAY_AFFINITY=true`; each place should be one core.
unless: Other jobs share the node; a bound thread cannot move away from them.
verify: Compare the wall time of a few runs with and without binding.
tests:
  - fires: unbound threads
    run: { threads: 8, affinity_stability: 20 }
    rows: [{ name: solve, share: 100, threads: 8 }]
  - silent: bound threads
    run: { threads: 8, affinity_stability: 99 }
    rows: [{ name: solve, share: 100, threads: 8 }]
  - fires: just enough
    run: { threads: 8, affinity_stability: 69 }
    rows: [{ name: solve, share: 100, threads: 8 }]
