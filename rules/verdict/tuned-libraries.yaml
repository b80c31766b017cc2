id: tuned-libraries
title: Most of the time is in tuned libraries, and the cores are busy
verdict: efficient
thresholds:
  min_share: 60
  min_busy: 80   # percent of the threads' wall time
let:
  busy: 100 * run.cpu_seconds / (run.wall_seconds * run.threads)
# libblas.so and liblapack.so can be the reference implementations, so there only a name counts.
select: >-
  family('vector-math') + (functions where family in ['', 'blas', 'reference-blas']
  and (module matches '^lib(openblas|mkl|blis|armpl|sci_|fftw3)' or family == 'blas' and name matches 'gemm_kernel|^mkl_|^bli_'))
when: share >= min_share and busy >= min_busy and not run.is_one_thread
locate: []
seen: Those libraries take {{ share | percent }}, and the threads run for {{ min(busy, 100) | percent }} of the wall time.
advice:
  - text: Tuning the code around these calls can win little. What is left is to call them less often or on less data, or to use more cores.
tests:
  - fires: OpenBLAS on busy threads
    run: { wall_seconds: 10, cpu_seconds: 36, threads: 4 }
    rows: [{ name: dgemm_kernel_HASWELL, module: libopenblas.so.0, share: 70 }, { name: main, share: 30 }]
    says: 90.0% of the wall time
  - silent: threads that are idle half of the time
    run: { wall_seconds: 10, cpu_seconds: 20, threads: 4 }
    rows: [{ name: dgemm_kernel_HASWELL, module: libopenblas.so.0, share: 95 }]
  - silent: much time outside the library
    run: { wall_seconds: 10, threads: 1 }
    rows: [{ name: dgemm_kernel_HASWELL, module: libopenblas.so.0, share: 55 }, { name: main, share: 45 }]
  - silent: the reference LAPACK, and idle BLAS threads
    run: { wall_seconds: 10, threads: 1 }
    rows: [{ name: dlasr_, module: liblapack.so.3, share: 65 }, { name: blas_thread_server, module: libopenblas.so.0, share: 35 }]
  - not_checked: a report without times
    rows: [{ name: dgemm_kernel_HASWELL, module: libopenblas.so.0, share: 95 }]
