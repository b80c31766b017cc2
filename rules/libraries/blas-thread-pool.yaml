id: blas-thread-pool
title: Idle BLAS threads spin beside the program's own
thresholds: { min_share: 10, removable: 0.5 }
applies: family('blas', 'reference-blas', 'blas-pool').count > 0
select: family('blas-pool')
cost: share + family('scheduler').share
when: cost >= min_share
gain: cost * removable
confidence: medium
explains: [serial-section, omp-barrier-wait]
covers: functions
locate: []
seen: '{{ cost | percent }} of the time is spent in {{ rows }} and in yielding the CPU.'
why: OpenBLAS starts a thread for each core, and those threads spin between calls. They compete with the program's own threads or ranks.
advice:
  - text: If the program is itself threaded or has a rank on each core, set `OPENBLAS_NUM_THREADS=1`, or link an OpenMP build of OpenBLAS.
    experiment: { env: { OPENBLAS_NUM_THREADS: '1' } }
    changes_results: sums add in another order
unless: BLAS is the only parallelism. Then its threads are idle because the code between the calls is serial.
verify: Compare the wall time with and without the variable.
tests:
  - fires: spinning workers
    rows: [{ name: blas_thread_server, module: libopenblas.so.0, share: 35 }]
  - silent: OpenBLAS at work
    rows: [{ name: dgemm_kernel_ZEN, module: libopenblas.so.0, share: 90 }]
  - fires: just enough
    rows: [{ name: blas_thread_server, module: libopenblas.so.0, share: 11 }]
    gain: 6
  - silent: a little less
    rows: [{ name: blas_thread_server, module: libopenblas.so.0, share: 9 }]
  - fires: they delay the OpenMP threads
    rows:
      - { name: blas_thread_server, module: libopenblas.so.0, share: 35 }
      - { name: unknown_function, module: libgomp.so.1, share: 20 }
    explains: [omp-barrier-wait]
