id: mpi-wait
title: Ranks spend much of their time in MPI
thresholds: { min_share: 15, medium_share: 20, high_share: 45, removable: 0.5, short_seconds: 0.5 }
let:
  has_grown: first_run(run.threads) < run.threads and first_run(family('mpi').share) < share
applies: family('mpi').count > 0
select: family('mpi')
# Starting and ending MPI costs the same in any run.
cost: share - (share_under('(?i)mpi_(init|finalize)') ?? 0)
except:
  In so short a run this much can be start-up: run.profiled_seconds < short_seconds and rows.cost < 2 * min_share
when: cost >= min_share
gain: cost * removable
severity: { high: cost >= high_share, medium: cost >= medium_share or has_grown }
confidence: medium
explains: [poor-scaling]
columns: [max_thread_seconds]
locate:
  - main_callers
  - { at: 'top(own_code, 10)', lines: '(?i)mpi_(wait|recv|send|sendrecv|allreduce|alltoall|barrier|bcast|allgather)', candidate: true }
seen: >-
  {{ cost | percent }} of the time is spent in MPI[[{{ has_grown }}, up from
  {{ first_run(family('mpi').share) | percent }} in the first run]].
  [[{{ (work where family != 'mpi').process_imbalance < 1.15 }}The ranks compute for about equally long in total.]]
why: Most MPI time is polling for a message. It can mean a late peer, many small messages, or too little work for each rank.
advice:
  - text: Send fewer, larger messages. Pack what goes to one neighbour into one buffer, and combine several reductions into one call on an array.
    changes_results: a combined reduction may add in another order
    example:
      c:
        before: |
          for (int k = 0; k < n; k++)
            MPI_Allreduce(&mine[k], &total[k], 1, MPI_DOUBLE, MPI_SUM, comm);
        after: MPI_Allreduce(mine, total, n, MPI_DOUBLE, MPI_SUM, comm);
      fortran:
        before: |
          do k = 1, n
            call MPI_Allreduce(mine(k), total(k), 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm, ierr)
          end do
        after: call MPI_Allreduce(mine, total, n, MPI_DOUBLE_PRECISION, MPI_SUM, comm, ierr)
  - text: If blocking sends and receives form a chain, post them all with `MPI_Irecv` and `MPI_Isend` and wait once.
    changes_results: false
  - text: Try half as many ranks. If the run is hardly slower, the problem is too small for this many.
    changes_results: sums over ranks add in another order
unless: The run is so short that `MPI_Init` and `MPI_Finalize` are most of this time.
verify: Judge by wall time. An MPI tracer tells a late sender from a slow transfer, which a sampling profile cannot.
tests:
  - fires: polling in a stripped library
    rows: [{ name: unknown_function, module: mca_btl_vader.so, share: 35 }]
  - silent: a little communication
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 5 }]
  - fires: just enough
    run: { wall_seconds: 0.6 }
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 16 }]
    severity: low
    gain: 8
  - silent: a little less
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 14 }]
  - silent: a very short run
    run: { wall_seconds: 0.4 }
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 25 }]
  - fires: a medium share
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 24 }]
    severity: medium
  - fires: more ranks only wait more
    earlier:
      - { run: { wall_seconds: 10, threads: 1 }, rows: [{ name: push, share: 100, threads: 1 }] }
    run: { wall_seconds: 6, threads: 4 }
    rows:
      - { name: push, share: 40 }
      - { name: opal_progress, module: libopen-pal.so.40, share: 60 }
    severity: high
    explains: [poor-scaling]
