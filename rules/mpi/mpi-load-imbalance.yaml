id: mpi-load-imbalance
title: Some MPI ranks get more work than others
thresholds: { min_imbalance: 1.25, min_mpi_share: 10 }
let:
  mpi: family('mpi')
  computing: work where family != 'mpi'
  rank_imbalance: process_imbalance ?? if(run.threads == run.processes, max_thread_seconds / even_seconds, 1)
applies: mpi.count > 0
select: own_code where mpi.share >= min_mpi_share and share >= 3 and rank_imbalance >= min_imbalance
cost: min(mpi.share, computing.share * (computing.rank_imbalance - 1))
when: computing.rank_imbalance >= min_imbalance and cost * 2 >= mpi.share
estimate: true
confidence: { high: run.profiled_seconds >= 0.5, medium: true }
explains: [mpi-wait, load-imbalance, poor-scaling]
covers: mpi
evidence: rows + top(mpi, 2)
columns: [max_thread_seconds, imbalance]
locate:
  - top(rows, 2)
  - { at: 'top(mpi.callers where share * 10 >= mpi.share, 2)', also: true }
seen: >-
  The busiest rank computes for {{ computing.rank_imbalance | times }} as long as the average rank, mostly in {{ rows }}.
  MPI takes {{ mpi.share | percent }} of the time.
why: Ranks that finish early wait for the slowest one in the next collective or receive. That shows as MPI time, but the network is not the cause.
advice:
  - text: >-
      Change the decomposition so that each rank gets the same amount of work: split by the count of particles, cells or
      non-zeros, or deal out rows in turn, and not by equal lengths of space or index.
    changes_results: sums over ranks add in another order
    example:
      c:
        before: int owner = position[p] / length * ranks;
        after: int owner = (long long)p * ranks / particles;   // with particles sorted by position
      fortran:
        before: owner = int(position(p) / length * ranks)
        after: owner = int(p - 1, 8) * ranks / particles   ! with particles sorted by position
unless: The work is equal, and some ranks run on slower or shared cores.
verify: Profile again; each rank's compute time should be within a tenth of the average, and MPI time should fall.
tests:
  - fires: one rank computes while the other waits
    run: { processes: 2, wall_seconds: 2 }
    rows:
      - { name: push, per_thread: [49, 10] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [1, 40] }
  - silent: both ranks communicate
    run: { processes: 2, wall_seconds: 2 }
    rows:
      - { name: push, per_thread: [30, 29] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [20, 21] }
