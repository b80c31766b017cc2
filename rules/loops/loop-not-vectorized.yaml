id: loop-not-vectorized
title: A hot loop is not vectorized
limit: scalar code
area: vectorization
thresholds:
  min_share: 20       # of all such loops together
  min_loop_share: 5
  max_ratio: 25       # of vector instructions
  max_paths: 4
  max_exits: 4
  medium_share: 35
  high_share: 80
  removable: 0.3
let:
  # A search stores nothing. A loop that computes and stores, with a second exit, is only checking for errors.
  has_check: exits > 1 and exits <= max_exits and paths == 1 and stores > 0 and fp_operations > 1
  is_reduction: fp_reductions > 0 or remarks matches 'reorder floating|unsafe fp math'
  # OpenMP has no reduction for std::complex, nor a way into an algorithm's loop.
  is_library_reduction: function_source matches 'complex<' or source matches '_element|accumulate|inner_product'
  blames_bounds: remarks matches 'number of iterations|number of loop iterations|alias|array bounds|dependence|unsafe dependent'
  lacks_vectorizer: compiler == 'gcc' and optimization_level < 3 and not (flags matches '-ftree-(loop-)?vectorize')
  # Integer loops that store nothing, such as searches and bit counts, often have no vector form.
  does_vector_work: (fp_operations > 0 or stores > 0) ?? true
  is_plain: paths == 1 and not ((is_reduction or lacks_vectorizer) ?? false)
select: loops where own and innermost and self_share >= min_loop_share and vectorization_ratio <= max_ratio
except:
  It needs the result of the iteration before: recurrences > 0
  It can end early: exits > 1 and not has_check
  It calls a function: calls > 0
  It follows indices or pointers: stride_indirect > 0
  It has atomic updates: atomics > 0
  Threads fight over its cache lines: true_sharing_share > self_share / 2
  It divides integers: integer_divisions > 0
  It branches too much: paths > max_paths
  It runs across the rows of an array: transposed_streams > 0
when: share >= min_share
gain: share * removable
severity:
  high: share >= high_share and does_vector_work and is_plain
  medium: share >= medium_share and does_vector_work
confidence: { high: known(recurrences) and stride_unknown + stride_n == 0, medium: true }
columns: [vectorization_ratio, vector_length_use]
seen: >-
  {{ share | percent }} of the time is spent in scalar code in {{ rows }}.
  [[{{ blames_bounds }}The compiler's remarks say that it cannot count the iterations or separate the accesses. The likely reason
  is aliasing: it must assume that each store may change the loop's bound, pointers or inputs.]]
why: A scalar loop handles one value per instruction, where the CPU could handle four, eight or more.
advice:
  - when: has_check
    text: The loop can be left early, as by an error check. Make that check in a loop of its own before this one, or note the error in a flag and test it afterwards.
    changes_results: only in what is computed before an error stops the run
  - when: lacks_vectorizer
    text: Build with `-O3`{{ if(has_generic_target, ' and `-march=native`', '') | plain }}. At lower levels GCC vectorizes few loops or none.
    changes_results: in the last bits, through fused multiply-add and, in Fortran, vector math functions
  - when: is_reduction ?? fp_operations > 0
    except: is_library_reduction
    text: >-
      The compiler may not reorder a floating-point sum unless told so. Mark {{ if(is_reduction, 'this', 'any') | plain }} sum with a `simd reduction`,
      and build with {{ if(toolchain == 'intel', '-qopenmp-simd', '-fopenmp-simd') }} if OpenMP is not on.
    changes_results: the sum adds in another order
    example:
      c:
        before: for (int i = 0; i < n; i++) sum += x[i] * y[i];
        after: |
          #pragma omp simd reduction(+ : sum)
          for (int i = 0; i < n; i++) sum += x[i] * y[i];
      fortran:
        before: do i = 1, n
        after: |
          !$omp simd reduction(+:total)
          do i = 1, n
  - when: is_reduction and outlined and toolchain == 'clang'
    except: is_library_reduction
    text: >-
      Clang can keep a parallel loop's reduction variable in memory, and then refuses even `simd`. In that case let the parallel loop
      run over blocks of a few thousand elements, and sum each block into a local variable in an inner `simd` loop.
    changes_results: the sum adds in another order
  - when: is_reduction and is_library_reduction
    text: >-
      Write the reduction as a plain loop over real numbers, with the real and imaginary parts apart if they are complex, and mark it
      with `#pragma omp simd reduction(+ : sum)` or `reduction(max : top)`. Build with `-fopenmp-simd` if OpenMP is not on.
    changes_results: a sum adds in another order
  - when: source matches '(==|<|>)[^;]*\?'
    text: If the first or last iteration is a special case, handle it outside the loop, so that the body has no test of the index.
    changes_results: false
  - except: is_fortran or stores == 0
    text: Rule out aliasing. Copy the bound and every field that the loop reads into local variables, and declare the pointers `restrict`.
    changes_results: only if the arrays do overlap, and then they are wrong
    example:
      c:
        before: |
          for (int i = 0; i < s->n; i++)
            s->out[i] = s->gain * s->in[i];
        after: |
          const int n = s->n;   // keep each field's own type
          const double gain = s->gain;
          const double *__restrict in = s->in;
          double *__restrict out = s->out;
          for (int i = 0; i < n; i++)
            out[i] = gain * in[i];
  - when: stride_unknown + stride_n > 0
    except: stride_n == 0 and strided_arrays == 0
    text: Some of its accesses may not be contiguous. Let the inner loop run over the {{ if(is_fortran, 'first', 'last') | plain }} index, and keep each field of a structure in an array of its own.
    changes_results: only if a floating-point sum is reordered
  - when: square_roots > 0 and toolchain in ['gcc', 'clang', '']
    except: is_fortran
    text: Build with `-fno-math-errno`, without which `sqrt` keeps a loop scalar.
    changes_results: false
  - when: paths > 1
    text: >-
      Replace branches in the body with selections that assign in every case, such as {{ if(is_fortran, 'merge(a, b, condition)', 'condition ? a : b') }}.
      Both values must be safe to compute, so keep tests that guard an index or a division.[[{{ toolchain == 'gcc' }} GCC may also need `-fno-trapping-math`.]]
    changes_results: false
  - when: not known(remarks)
    text: Ask the compiler for its reason with {{ remarks_flag }}[[{{ toolchain in ['gcc', 'clang', 'arm', ''] }}, and pass its output to `--remarks`]].
unless: An iteration needs a result of the one before, as in a compensated sum, or the loop is limited by memory bandwidth.
verify: Profile again; the loop's vectorization ratio should be above 80%.
tests:
  - fires: a simple scalar loop whose remark hides aliasing
    rows:
      - { loop: 'filter.c:4-5', share: 99, vectorization_ratio: 0, recurrences: 0, remarks: 'not vectorized: number of iterations cannot be computed.' }
    says: aliasing
  - fires: an error check in the loop
    rows: [{ loop: 'eos.f90:4-8', share: 99, vectorization_ratio: 0, recurrences: 0, exits: 2, paths: 1, stores: 1, fp_operations: 9 }]
    says: left early
  - silent: a search
    rows: [{ loop: 'find.c:4-5', share: 99, vectorization_ratio: 0, recurrences: 0, exits: 2, paths: 1, stores: 0, fp_operations: 2 }]
  - silent: a hash chain
    rows: [{ loop: 'hash.c:4-5', share: 99, vectorization_ratio: 0, recurrences: 1 }]
  - silent: a vectorized loop with a missed remark
    rows: [{ loop: 'a.c:4-5', share: 99, vectorization_ratio: 100, remarks: "couldn't vectorize loop" }]
  - fires: two loops that are just enough together
    rows:
      - { loop: 'a.c:1-3', share: 15, vectorization_ratio: 24, paths: 4 }
      - { loop: 'a.c:5-7', share: 6, vectorization_ratio: 0 }
    severity: low
    gain: 6
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-3', share: 19, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 4, vectorization_ratio: 0 }
  - silent: partly vectorized
    rows: [{ loop: 'a.c:1-3', share: 90, vectorization_ratio: 26 }]
  - silent: many branches
    rows: [{ loop: 'a.c:1-3', share: 90, vectorization_ratio: 0, paths: 5 }]
  - fires: three error checks
    rows: [{ loop: 'a.c:1-3', share: 41, vectorization_ratio: 0, exits: 4, paths: 1, stores: 1, fp_operations: 9 }]
    severity: medium
  - silent: more ways out than checks would give
    rows: [{ loop: 'a.c:1-3', share: 90, vectorization_ratio: 0, exits: 5, paths: 1, stores: 1, fp_operations: 9 }]
  - fires: a plain loop with nearly all the time
    rows:
      - { name: scale, share: 81, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 81, vectorization_ratio: 0, paths: 1, stores: 1, fp_operations: 9 }
    severity: high
