id: mpi-wait
title: Ranks spend much of their time in MPI
thresholds:
  min_share: 15
  medium_share: 20
  high_share: 45
  removable: 0.5
  short_seconds: 0.5  # a shorter run needs twice the share
  min_call_part: 0.3  # of the time in one kind of call, for a step to go by that kind
let:
  has_grown: first_run(run.threads) < run.threads and first_run(family('mpi').share) < share
  reducing: main_callers where callees matches '(?i)reduce|bcast|gather|scatter'
  blocking: main_callers where callees matches '(?i)mpi_(s?send|recv)(_f08)?_*$'
  at_barriers: main_callers where callees matches '(?i)barrier'
  is_told: max(reducing.share, max(blocking.share, at_barriers.share)) > min_call_part * main_callers.share
applies: family('mpi').count > 0
select: family('mpi')
# Starting and ending MPI costs the same in any run.
cost: share_outside('(?i)mpi_(init|finalize)')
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
max_steps: 3
advice:
  - when: reducing.share > min_call_part * main_callers.share
    text: >-
      Call fewer collectives at {{ reducing }}. Where no value needs the result of an earlier call, gather them in an array, or sum them
      locally, and make one call for all.
    changes_results: a combined reduction may add in another order
  - when: blocking.share > min_call_part * main_callers.share
    text: >-
      If none of the blocking calls at {{ blocking }} sends what another receives, such as the corners of a halo, replace them with `MPI_Irecv` and
      `MPI_Isend`, post them all, and wait once. Give each its own buffer, and leave that alone until then.
    changes_results: false
  - when: at_barriers.share > min_call_part * main_callers.share
    text: If the barrier at {{ at_barriers }} orders no files, one-sided accesses, shared memory or receives from `MPI_ANY_SOURCE`, remove it.
    changes_results: false
  - except: is_told
    text: Send fewer, larger messages. Pack what goes to one neighbour into one buffer, and combine several reductions into one call on an array.
    changes_results: a combined reduction may add in another order
  - when: has_grown
    except: is_told
    text: MPI's share grows with the ranks, so the problem may be too small for this many. Give each rank more work, or use fewer.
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
  - fires: mostly reductions, and some blocking receives
    rows:
      - { name: opal_progress, module: libopen-pal.so.40, share: 20, stack: [PMPI_Allreduce in libmpi.so.40, 'norm at a.c:9'] }
      - { name: ompi_request_wait, module: libmpi.so.40, share: 10, stack: [PMPI_Recv in libmpi.so.40, 'halo at a.c:20'] }
      - { name: mca_btl_progress, module: libmpi.so.40, share: 10, stack: [PMPI_Wait in libmpi.so.40, 'halo at a.c:30'] }
    says: Call fewer collectives at `a.c:9`
    never_says: MPI_Irecv
  - fires: blocking receives
    rows: [{ name: opal_progress, module: libopen-pal.so.40, share: 40, stack: [PMPI_Recv in libmpi.so.40, 'halo at a.c:20'] }]
    says: MPI_Irecv
    never_says: reductions
