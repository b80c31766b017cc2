id: not-parallel
title: The run was not as parallel as its settings asked
kind: measurement
thresholds:
  max_percent: 50  # of the threads that were asked for
let:
  asked: run.requested_processes * (run.requested_threads ?? 1)
  lacks_ranks: run.requested_processes > ranks
  lacks_threads: run.requested_threads > run.threads / ranks
applies: known(run.requested_processes) and not run.is_one_thread
when: 100 * run.threads / asked <= max_percent
severity: { medium: run.threads == 1, low: true }
explains: [fastest-run]
covers: functions where run.threads == 1
seen: >-
  The settings ask for {{ run.requested_processes }} {{ if(run.requested_processes == 1, 'process', 'processes') | plain }}[[{{ run.requested_threads > 1 }} of {{ run.requested_threads }} threads]],
  but only {{ run.threads }} {{ if(run.threads == 1, 'thread', 'threads') | plain }} did any work.
why: This profile does not show how the program behaves at that size, and a series of such runs does not show how it scales.
advice:
  - when: lacks_ranks
    text: 'MAQAO starts ranks only through `mpi_command`. Give it the launcher: `--mpi-command="mpirun -n <number_processes>"`. The program must be built with MPI.'
  - when: lacks_threads
    text: Check that the program is compiled and linked with OpenMP, and that this input reaches its parallel regions.
unless: The program is not meant to use them. Then take them out of the settings.
verify: The report's first page should show as many threads observed as were asked for.
tests:
  - fires: no launcher and no OpenMP
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 11, threads: 1, processes: 1, requested_processes: 16, requested_threads: 16 }
    rows: [{ name: solve, share: 100 }]
    says: ask for 16 processes of 16 threads, but only 1 thread did
    severity: medium
    explains: [fastest-run]
  - fires: ranks without their second threads
    run: { threads: 4, processes: 4, requested_processes: 4, requested_threads: 2 }
    rows: [{ name: solve, share: 100 }]
    says: OpenMP
    never_says: mpi_command
    severity: low
  - silent: a few threads had no work
    run: { threads: 5, processes: 1, requested_processes: 1, requested_threads: 8 }
    rows: [{ name: solve, share: 100 }]
  - silent: threads in place of ranks
    run: { threads: 16, processes: 1, requested_processes: 16 }
    rows: [{ name: solve, share: 100 }]
