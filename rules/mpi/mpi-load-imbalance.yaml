id: mpi-load-imbalance
title: Some MPI ranks get more work than others
area: balance
thresholds:
  min_imbalance: 1.15  # the busiest rank over the average one
  min_mpi_share: 10
  min_function_share: 3
  sure_seconds: 0.5    # profiled, for a high confidence
  min_node_part: 0.6   # of the imbalance that lies between nodes, for a node to be named
let:
  mpi: family('mpi')
  computing: work where family != 'mpi'
  rank_imbalance: process_imbalance ?? if(run.threads == run.processes, max_thread_seconds / even_seconds, process_imbalance)
  # While one thread of a rank waits in MPI, the others are idle too, which only the ledger counts.
  is_much_in_mpi: mpi.share >= min_mpi_share or ledger.uneven_ranks + ledger.messages >= min_mpi_share
  fills_node: >-
    run.nodes > 1 and ranks > run.nodes and computing.node_imbalance - 1 >= min_node_part * (computing.rank_imbalance - 1)
applies: mpi.count > 0
select: own_code where is_much_in_mpi and share >= min_function_share and rank_imbalance >= min_imbalance
cost: ledger.uneven_ranks
when: computing.rank_imbalance >= min_imbalance and ledger.uneven_ranks >= ledger.messages
estimate: true
confidence: { high: run.profiled_seconds >= sure_seconds, medium: true }
explains: [mpi-wait]
covers: mpi
evidence: rows + top(mpi, 2)
rank_bars: computing
columns: [max_thread_seconds, imbalance]
locate:
  - top(rows, 2)
  - { at: 'top(mpi.callers where share * 10 >= mpi.share, 2)', also: true }
seen: >-
  The busiest rank[[, number {{ computing.slowest_rank }},]] computes for {{ computing.rank_imbalance | times }} as long as the average rank, mostly in {{ rows }}.
  MPI takes {{ mpi.share | percent }} of the time.
  [[{{ fills_node }}The ranks on its node are slow together, with {{ computing.node_imbalance | times }} the average.]]
why: Ranks that finish early wait for the slowest one in the next collective or receive. That shows as MPI time, but the network is not the cause.
advice:
  - when: fills_node
    text: >-
      First rule out the node itself: run again with the ranks dealt to the nodes in turn (`srun --distribution=cyclic`,
      `mpirun --map-by node`). If the slow ranks again share a node, that node is slower or has more ranks; avoid it.
    changes_results: false
  - text: >-
      Change the decomposition so that each rank gets the same amount of work: split by the count of particles, cells or
      non-zeros, or deal out rows in turn, and not by equal lengths of space or index.
    changes_results: sums over ranks add in another order
unless: The work is equal, and some ranks run on slower or shared cores.
verify: Profile again; each rank's compute time should be within a tenth of the average, and MPI time should fall.
tests:
  - not_checked: ranks with threads, and no time for each rank
    run: { processes: 2, threads: 8, wall_seconds: 2 }
    rows:
      - { name: push, share: 70, threads: 8, max_thread_seconds: 1.9 }
      - { name: opal_progress, module: libopen-pal.so.40, share: 30, threads: 2, max_thread_seconds: 1 }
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
  - fires: a small function on one rank
    run: { processes: 2, wall_seconds: 0.6 }
    rows:
      - { name: push, per_thread: [46, 27] }
      - { name: dump, per_thread: [4, 0] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [0, 23] }
    says: '`dump`'
    confidence: high
    gain: 23
    explains: [mpi-wait]
  - fires: a short run, with a tiny function on one rank
    run: { processes: 2, wall_seconds: 0.4 }
    rows:
      - { name: push, per_thread: [28, 7] }
      - { name: dump, per_thread: [2.8, 0] }
      - { name: solve, per_thread: [19.6, 19.6] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [0, 23] }
    never_says: dump
    confidence: medium
  - silent: slightly uneven ranks
    run: { processes: 2, wall_seconds: 2 }
    rows:
      - { name: push, per_thread: [50, 39] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [0, 11] }
  - fires: threaded ranks, of which only the first thread waits in MPI
    run: { processes: 2, wall_seconds: 3, cpu_seconds: 11 }
    rows:
      - { name: push._omp_fn.0, per_thread: [27, 27, 19, 19] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [0, 0, 8, 0] }
  - silent: little of the run is spent waiting
    run: { processes: 2, wall_seconds: 7, cpu_seconds: 10 }
    rows:
      - { name: push, per_thread: [70, 21] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [0, 9] }
  - fires: both ranks of one node are slow
    run: { processes: 4, nodes: 2, wall_seconds: 2 }
    rows:
      - { name: push, per_thread: [12, 12, 23, 25] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [13, 13, 2, 0] }
    says: First rule out the node
  - fires: one slow rank, whose neighbour is not
    run: { processes: 4, nodes: 2, wall_seconds: 2 }
    rows:
      - { name: push, per_thread: [12, 12, 25, 14] }
      - { name: opal_progress, module: libopen-pal.so.40, per_thread: [13, 13, 0, 11] }
    says: number 2,
    never_says: its node
