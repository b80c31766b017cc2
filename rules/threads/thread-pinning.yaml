id: thread-pinning
title: Threads move between cores
thresholds:
  min_stability: 70  # percent of their time that threads stay on one CPU
  min_moves: 20      # of a thread in a second
let:
  is_bound: env('OMP_PROC_BIND') matches '(?i)true|close|spread|master|primary'
applies: run.threads > 1 and if(known(run.moves_per_second), uses_openmp or family('mpi').count > 0, known(run.affinity_stability) or run.profiler == 'maqao')
except:
  The threads lack CPUs: lacks_cpus
when: run.moves_per_second >= min_moves ?? steady_percent < min_stability
severity: low
confidence: medium
seen: >-
  [[The average thread changed its core at least {{ run.moves_per_second }} times a second.]]
  [[Threads stayed on one core for only {{ run.affinity_stability | percent }} of their time.]]
why: A thread that moves leaves its cached data behind, and may end up far from its memory. Timings also vary more.
advice:
  - when: is_threaded and ranks == 1
    except: is_bound
    text: Bind the threads with `OMP_PROC_BIND=close OMP_PLACES=cores`, or `spread` if the code is limited by memory bandwidth.
    experiment: { env: { OMP_PROC_BIND: close, OMP_PLACES: cores } }
    changes_results: false
  - when: ranks > 1
    text: >-
      Bind each rank to as many cores as it has threads, N, with `mpirun --map-by slot:PE=N --bind-to core` in Open MPI or
      `srun -c N --cpu-bind=cores`.[[{{ is_threaded }} Only then bind its threads, with `OMP_PROC_BIND=close OMP_PLACES=cores`.]]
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
  - silent: threads that are away only because they sleep
    run: { threads: 8, affinity_stability: 48, activity_ratio: 50 }
    rows: [{ name: solve, share: 100, threads: 8 }]
  - fires: moves that were counted
    run: { threads: 8, profiler: perf, moves_per_second: 22 }
    rows: [{ name: solve._omp_fn.0, share: 100, threads: 8 }]
    says: 22 times a second
  - fires: binding that is turned off
    run: { threads: 8, profiler: perf, moves_per_second: 22, OMP_PROC_BIND: 'false' }
    rows: [{ name: solve._omp_fn.0, share: 100, threads: 8 }]
    says: Bind the threads
  - silent: a few moves
    run: { threads: 8, profiler: perf, moves_per_second: 18 }
    rows: [{ name: solve._omp_fn.0, share: 100, threads: 8 }]
  - silent: threads that queue for CPUs
    run: { threads: 8, profiler: perf, moves_per_second: 90, preempted_percent: 30 }
    rows: [{ name: solve._omp_fn.0, share: 100, threads: 8 }]
