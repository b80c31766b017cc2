# What release 0.1.0 had, so that files written for it keep their meaning.

# Each file of `rules`, with its CRC-32. A rule's id is the name of its file.
files:
  arithmetic/complex-arithmetic.yaml: 0xc39b5f2a
  arithmetic/integer-division.yaml: 0x223aafbc
  arithmetic/scalar-math-calls.yaml: 0x739b3daa
  arithmetic/software-arithmetic.yaml: 0x12208887
  arithmetic/svml-integer-division.yaml: 0x18d6292a
  build/generic-target.yaml: 0x7af1119f
  build/missing-debug-info.yaml: 0xde89e2fd
  build/unoptimized-build.yaml: 0x63f01707
  cpp/container-growth.yaml: 0x9c2a9b1b
  cpp/exceptions-thrown.yaml: 0xf4a29fdf
  cpp/reference-counting.yaml: 0xcb795427
  families.yaml: 0x59a1f664
  io/formatted-io.yaml: 0x71abc2a7
  io/small-io.yaml: 0xe1525b88
  libraries/blas-thread-pool.yaml: 0x51ce619a
  libraries/interpreter-overhead.yaml: 0x3aa0a7f2
  libraries/reference-blas.yaml: 0x1d715986
  loops/function-not-inlined.yaml: 0x82873fc6
  loops/hotspot.yaml: 0x3e5ee6ae
  loops/loop-not-vectorized.yaml: 0x89d2d144
  loops/low-vector-length-use.yaml: 0xc1e5f5b1
  loops/strided-access.yaml: 0xefebb209
  measurement/short-run.yaml: 0x61e9ab26
  measurement/unsampled-time.yaml: 0x98555a13
  measurement/unstable-runs.yaml: 0x9e7c0937
  measurement/wrong-process-profiled.yaml: 0x07163652
  memory/allocation-churn.yaml: 0x672134c9
  memory/array-temporary.yaml: 0xd0d99cff
  memory/huge-page-compaction.yaml: 0xe9546298
  memory/memory-copy.yaml: 0x1777ab8e
  memory/numa-balancing.yaml: 0x955e4619
  memory/page-faults.yaml: 0xebb887fd
  mpi/mpi-load-imbalance.yaml: 0x2c9feb28
  mpi/mpi-wait.yaml: 0x1422d753
  runs/fastest-run.yaml: 0x59e5d6f3
  runs/poor-scaling.yaml: 0xdd07ddfe
  shared.yaml: 0x195277be
  threads/atomic-contention.yaml: 0x39d0e1e4
  threads/false-sharing.yaml: 0x6b1e6cd0
  threads/load-imbalance.yaml: 0xc3959149
  threads/lock-contention.yaml: 0xcd258c2b
  threads/omp-barrier-wait.yaml: 0x61ed0049
  threads/omp-region-overhead.yaml: 0x28b9091e
  threads/omp-scheduling-overhead.yaml: 0xc9fb7619
  threads/omp-task-overhead.yaml: 0x03ed0bed
  threads/oversubscription.yaml: 0x8af1e992
  threads/serial-section.yaml: 0x080ae262
  threads/shared-rand.yaml: 0x529400e9
  threads/thread-pinning.yaml: 0xfbac7855

families:
  [mpi, rand, svml-integer-division, vector-math, target-helpers, complex-helpers, wide-arithmetic, scalar-math, array-temporary,
   exceptions, reference-count, io, formatted-io, numa-balancing, huge-page-compaction, page-fault, page-allocation, allocation,
   container-growth, memory-copy, mutex, atomic, blas-pool, reference-blas, blas, cpp-accessors, cpp-wrappers, cpp-library,
   python, fortran-runtime, system, omp-lock, omp-scheduling, omp-task, omp-wait, scheduler, kernel]

# Names that a rule's `let` has lost or changed, as the `severity` and `advice` in a project's settings still see them.
# `x: x ?? false` is for a condition that was never unknown, so that `not x` in such settings still holds.
retired:
  generic-target:
    computes: (nest where self_share >= 5 and (fp_operations > 0 or vectorization_ratio > 0)).count > 0 ?? true
  function-not-inlined:
    may_share: stores > 0 and is_threaded
  loop-not-vectorized:
    is_library_reduction: is_library_reduction ?? false
    blames_bounds: blames_bounds ?? false
    has_lost_simd: has_lost_simd ?? false
    has_branches: hottest.paths > 1 ?? true
    does_vector_work: (fp_operations > 0 or stores > 0) ?? true
    could_vectorize: >-
      (recurrences ?? 0) == 0 and ((exits ?? 1) <= 1 or has_check) and (calls ?? 0) == 0 and (stride_indirect ?? 0) == 0 and
      (atomics ?? 0) == 0 and (integer_divisions ?? 0) == 0 and (paths ?? 1) <= 4 and (transposed_streams ?? 0) == 0
  strided-access:
    moves_whole_vectors: (vectorization_ratio >= 90 and gathers == 0) ?? false
    is_clear: >-
      if(is_traced, far_streams >= max(1, stride_1) and not moves_whole_vectors, far_streams > max(1, stride_1) and
      vectorization_ratio < 50 and parent.is_loop)
  load-imbalance:
    is_moving: is_moving ?? false
    has_sections: has_sections ?? false
    parallel_work: work where not is_serial
    region_source: if(hottest.outlined, hottest.source, hottest.callers.hottest.function_source)
    has_single: region_source matches '(?is)omp +(single|master|masked)[^\n]*\n\W*(do|for)\b' ?? false
  array-temporary:
    is_written_out: is_written_out ?? false
    is_hidden_copy: is_hidden_copy ?? false
  branch-misprediction:
    waits_at_branches: waits_at_branches ?? false
    changes_target: changes_target ?? false
  false-sharing:
    is_ruled_out: is_ruled_out ?? false
  low-vector-length-use:
    is_narrow: is_narrow ?? false
    is_gathering: is_gathering ?? false
  memory-latency:
    leaves_core: leaves_core ?? false
    takes_long: takes_long ?? false
  page-faults:
    unmaps: unmaps ?? false
    is_traced: is_traced ?? false
  svml-integer-division:
    has_collapse: has_collapse ?? false
  unsampled-time:
    lacks_kernel: lacks_kernel ?? false
  serial-section:
    idle_percent: 100 - work.share * run.cpu_seconds / workers / elapsed
  scalar-math-calls:
    is_chained: is_chained ?? false
    vector_math_flags: >-
      if(toolchain == 'clang' and is_arm, '-O3 -mcpu=native -fveclib=ArmPL -fno-math-errno',
         toolchain == 'clang', '-O3 -march=native -fveclib=libmvec -fno-math-errno', toolchain == 'arm', '-O3 -mcpu=native -fsimdmath',
         toolchain == 'intel' or is_fortran, '-O3 ' + target_flag, '-O3 ' + target_flag + ' -ffast-math')
