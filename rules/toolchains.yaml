# The flag of each compiler for each purpose, which rules ask for with `flag('purpose')`.
# A project's rule folder can have a toolchains.yaml too.

purposes:
  optimize: Optimize at all
  vectorize: Vectorize loops
  native: Use every instruction of the CPU that builds the code
  full-vectors: Prefer 256-bit vectors to 128-bit ones
  wide-vectors: Prefer 512-bit vectors
  vector-math: Call the vector versions of math functions
  no-errno: Let math functions leave `errno` alone
  no-traps: Compute both sides of a test, though one might raise a floating-point exception
  reorder-sums: Add floating-point numbers in any order
  fast-math: Give up exact IEEE arithmetic
  fast-complex: Multiply and divide complex numbers inline
  no-fma: Round a product before adding to it
  flush-denormals: Treat denormal numbers as zero
  openmp: Turn OpenMP on
  simd-directives: Obey `omp simd` without turning OpenMP on
  lto: Inline across files
  stack-arrays: Keep Fortran's automatic and temporary arrays on the stack
  show-temporaries: Report Fortran's array temporaries
  remarks: Say why a loop is not vectorized
  debug-info: Record source lines, and still optimize
  record-flags: Record the flags in the debug information

# Every entry whose `for` fits the build applies, and a later one overrules an earlier one.
# `default` is for what the compiler does unasked, and `none` for what it cannot be asked.
toolchains:
  gcc:
    for: { compiler: gcc }
    flags:
      optimize: -O2
      vectorize: -O3
      native: -march=native
      full-vectors: -mprefer-vector-width=256
      wide-vectors: -mprefer-vector-width=512
      vector-math: -ffast-math
      no-errno: -fno-math-errno
      no-traps: -fno-trapping-math
      reorder-sums: [-fassociative-math, -fno-signed-zeros, -fno-trapping-math]
      fast-math: -ffast-math
      fast-complex: -fcx-fortran-rules
      no-fma: -ffp-contract=off
      flush-denormals: -ffast-math
      openmp: -fopenmp
      simd-directives: -fopenmp-simd
      lto: -flto
      remarks: -fopt-info-vec-missed
      debug-info: -g
      record-flags: default
  gfortran:
    for: { compiler: gcc, fortran: true }
    flags:
      vector-math: default
      no-errno: default
      fast-complex: default
      stack-arrays: -fstack-arrays
      show-temporaries: -Warray-temporaries

  clang:
    for: { compiler: [clang, arm] }
    flags:
      optimize: -O2
      vectorize: -O2
      native: -march=native
      full-vectors: -mprefer-vector-width=256
      wide-vectors: -mprefer-vector-width=512
      vector-math: [-fveclib=libmvec, -fno-math-errno]
      no-errno: -fno-math-errno
      no-traps: default
      reorder-sums: [-fassociative-math, -fno-signed-zeros]
      fast-math: -ffast-math
      no-fma: -ffp-contract=off
      flush-denormals: -ffast-math
      openmp: -fopenmp
      simd-directives: -fopenmp-simd
      lto: -flto
      remarks: -Rpass-analysis=loop-vectorize
      debug-info: -g
      record-flags: -grecord-gcc-switches
  clang-18:
    for: { compiler: clang, fortran: false, since: 18 }
    flags: { fast-complex: -fcx-fortran-rules }
  flang:
    for: { compiler: [clang, arm], fortran: true }
    flags:
      full-vectors: none
      wide-vectors: none
      vector-math: -fveclib=LIBMVEC
      no-errno: default
      simd-directives: none
      stack-arrays: -fstack-arrays
      record-flags: none
  flang-21:
    for: { compiler: clang, fortran: true, since: 21 }
    flags: { vector-math: -fveclib=libmvec }
  # The Fortran compiler of AOCC, and of Arm before 2025.
  classic-flang:
    for: { named: F90 Flang }
    flags: { vector-math: default }
  aocc:
    for: { named: AOCC, fortran: false }
    flags: { vector-math: [-fveclib=AMDLIBM, -fno-math-errno, -lamdlibm] }
  cray-clang:
    for: { named: Cray clang }
    flags: { remarks: -fsave-loopmark }

  # No vector-math: glibc has none for AArch64 before 2.38, and a profile does not give its version.
  aarch64:
    for: { compiler: [gcc, clang], architecture: aarch64 }
    flags: { native: -mcpu=native, full-vectors: none, wide-vectors: none, vector-math: none }
  arm:
    for: { compiler: arm }
    flags: { native: -mcpu=native, full-vectors: none, wide-vectors: none, vector-math: -fsimdmath }

  # No -xHost: a program built with it can refuse to start on a CPU that is not Intel's.
  icx:
    for: { compiler: intel }
    flags:
      optimize: -O2
      vectorize: -O2
      native: -march=native
      full-vectors: -mprefer-vector-width=256
      wide-vectors: -mprefer-vector-width=512
      vector-math: default
      no-errno: default
      no-traps: default
      reorder-sums: default
      fast-math: default
      fast-complex: default
      no-fma: -ffp-contract=off
      flush-denormals: default
      openmp: -qopenmp
      simd-directives: -qopenmp-simd
      lto: -ipo
      remarks: -qopt-report=3
      debug-info: -g
      record-flags: default
  ifx:
    for: { compiler: intel, fortran: true }
    flags:
      native: -march=core-avx2
      full-vectors: none
      wide-vectors: -qopt-zmm-usage=high
      no-fma: -no-fma
      stack-arrays: default
      show-temporaries: -check arg_temp_created

  nvhpc:
    for: { compiler: nvhpc }
    flags:
      optimize: -O2
      vectorize: -O2
      native: -tp=native
      wide-vectors: -Mvect=simd:512
      vector-math: default
      fast-math: -Mfprelaxed
      no-fma: -Mnofma
      flush-denormals: -Mflushz
      openmp: -mp
      remarks: -Minfo=vect
      debug-info: -gopt
  nvfortran:
    for: { compiler: nvhpc, fortran: true }
    flags: { stack-arrays: -Mstack_arrays }
  nvhpc-aarch64:
    for: { compiler: nvhpc, architecture: aarch64 }
    flags: { wide-vectors: none }

  # No native: the target comes from the craype module that is loaded.
  cray-fortran:
    for: { compiler: cray }
    flags:
      optimize: -O2
      vectorize: -O2
      wide-vectors: -hpreferred_vector_width=512
      vector-math: default
      no-errno: default
      reorder-sums: default
      fast-math: -hfp3
      openmp: -homp
      remarks: -hlist=m
      debug-info: -G2

# The flags that make others needless, all as regular expressions for a whole flag. A level such as -O3 implies those below it.
implied:
  -march=.*:
    by: ['-march=.*', '-mcpu=.*', '-mavx(2|512.*)?', '-a?x(?i:host|.*(avx|lake|well|rapids).*)']
    except: ['-march=(x86-64(-v2)?|nocona|core2|nehalem|corei7|westmere|k8|opteron)']
  -mcpu=.*: { by: ['-mcpu=.*', -march=native, '-march=.*sve.*'], except: ['-mcpu=generic.*'] }
  -tp=.*: { by: ['-tp.*'], except: [-tp=px] }
  -mprefer-vector-width=256: { by: [-mprefer-vector-width=512] }
  -mprefer-vector-width=512: { by: [-qopt-zmm-usage=high] }
  -O3: { by: [-ftree-vectorize, -ftree-loop-vectorize] }
  -ffast-math: &fast { by: [-Ofast, -ffast-math, -ffp-model=fast] }
  -fno-math-errno: *fast
  -fassociative-math: &unsafe { by: [-Ofast, -ffast-math, -ffp-model=fast, -funsafe-math-optimizations] }
  -fno-signed-zeros: *unsafe
  -fno-trapping-math: *unsafe
  -fcx-fortran-rules: { by: [-Ofast, -ffast-math, -fcx-limited-range] }
  -fstack-arrays: { by: [-Ofast] }
  -fveclib=.*: &library { by: ['-fveclib=.*'], except: [-fveclib=none] }
  -lamdlibm: *library
  -fopenmp: &openmp { by: ['-fopenmp=.*', -qopenmp, -fiopenmp, -fopenmp] }
  -qopenmp: *openmp
  -fopenmp-simd: &simd { by: ['-fopenmp=.*', -qopenmp, -fiopenmp, -fopenmp, -fopenmp-simd, -fiopenmp-simd] }
  -qopenmp-simd: *simd
  # GCC records -fltrans for what it generated at link time.
  -flto: &lto { by: ['-flto.*', -fltrans] }
  -ipo: *lto
  -g: { by: ['-g([1-3]|gdb.*|dwarf.*|line-tables-only)'] }
  -grecord-gcc-switches: { by: [-grecord-command-line] }
