id: reference-blas
title: Linear algebra runs in the untuned reference BLAS
thresholds: { min_share: 15, removable: 0.7 }
applies: family('blas', 'reference-blas', 'blas-pool').count > 0
select: family('reference-blas')
when: share >= min_share
gain: share * removable
confidence: medium
locate: [main_callers, { at: 'top(own_code, 5)', lines: '(?i)[sdcz](gemm|gemv|syrk|trsm)', candidate: true }]
seen: '{{ share | percent }} of the time is spent in {{ rows }} itself, in {{ module }}.'
why: A tuned BLAS spends its time in kernels with other names. Time in the entry point itself means plain loops, many times slower for matrix products.
advice:
  - text: Link a tuned BLAS, such as OpenBLAS (`-lopenblas`), BLIS, MKL or ArmPL, in place of `-lblas`.
    changes_results: sums add in another order
unless: The matrices are so small that the call's own checks are the cost.
verify: Profile again; the time should be in kernels such as `dgemm_kernel_*`.
tests:
  - fires: time in dgemm_ itself
    rows: [{ name: dgemm_, module: libblas.so.3, share: 90 }]
  - silent: OpenBLAS under the same file name
    rows: [{ name: dgemm_kernel_HASWELL, module: libblas.so.3, share: 90 }]
  - fires: just enough
    rows: [{ name: dgemm_, module: libblas.so.3, share: 16 }]
    gain: 11
  - silent: a little less
    rows: [{ name: dgemm_, module: libblas.so.3, share: 14 }]
