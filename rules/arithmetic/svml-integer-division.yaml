id: svml-integer-division
title: Integer division runs through library calls
limit: integer division
thresholds: { min_share: 3 }
let:
  collapsed: hot_loops where omp has 'simd-collapse'
  has_collapse: collapsed.count > 0
  lacks_collapse: known(hot_code.omp) and (hot_code where omp has 'simd-collapse').count == 0 except has_collapse
applies: not is_arm
select: family('svml-integer-division')
when: share >= min_share
estimate: true
explains: [vectorization, integer-division]
covers: collapsed
locate:
  - { at: collapsed, candidate: true }
  - busy_callers
  - { at: hot_code, omp: simd-collapse, candidate: true }
  - { at: hot_spots, candidate: true }
seen: >-
  {{ share | percent }} of the time[[ ({{ seconds | seconds }})]] is spent in {{ rows }}, which divide integers for vectorized loops.
  [[{{ has_collapse }}A `simd collapse` directive stands above {{ collapsed.count }} of the hot loops, with {{ collapsed.share | percent }} of the time.]]
why: >-
  x86 has no vector instruction for integer division, so the compiler calls a routine for each `/` and `%`. The source need not
  show any: under `simd collapse(2)`, the compiler divides one flat counter to recover the two loop indices.
advice:
  - except: lacks_collapse
    text: >-
      {{ if(has_collapse, 'Replace each `omp parallel for simd collapse(2)` with', 'Where the hot loops use `simd` with `collapse`, write') | plain }}
      a parallel outer loop and a `simd` inner loop. Give both the `private` and `reduction` clauses, and keep the inner index private.
      The outer loop needs enough iterations for all threads.
    changes_results: only the order within a floating-point reduction
    example:
      c:
        before: '#pragma omp parallel for simd collapse(2)'
        after: |
          #pragma omp parallel for
          for (int j = 0; j < ny; j++)
          #pragma omp simd
            for (int i = 0; i < nx; i++)
      fortran:
        before: '!$omp parallel do simd collapse(2)'
        after: |
          !$omp parallel do
          do j = 1, ny
            !$omp simd
            do i = 1, nx
  - except: has_collapse
    text: Where the source computes `k / nx` and the remainder from a flat index, write nested loops instead.
    changes_results: false
unless: The divisions are part of the algorithm. Then make the divisor a compile-time constant, or use 32-bit integers if they fit.
verify: Profile again; the `__svml_*div*` and `__svml_*rem*` rows should be gone.
tests:
  - fires: division for a collapsed loop
    rows:
      - { name: __svml_i64rem4_l9, share: 22 }
      - { name: __svml_u64div4_l9, share: 8 }
      - { name: 'kernel(int) [clone .extracted]', share: 70 }
      - { loop: 'kernel.cpp:2-4', share: 70 }
    sources:
      kernel.cpp: |
        void kernel(int n) {
        #pragma omp parallel for simd collapse(2)
          for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++) work(i, j);
        }
    says: Replace each
    never_says: flat index
    at: kernel.cpp:2-4
  - silent: floating-point vector math
    rows: [{ name: __svml_exp4_l9, share: 60 }]
  - fires: just enough
    rows: [{ name: __svml_u64div4, share: 3.3 }]
  - silent: a little less
    rows: [{ name: __svml_u64div4, share: 2.7 }]
  - fires: the calling loop is scalar because of it
    rows:
      - { name: __svml_u64div4, share: 40 }
      - { name: step, share: 55 }
      - { loop: 'a.c:1-3', share: 55, vectorization_ratio: 0 }
    explains: [loop-not-vectorized]
  - fires: a table of functions, whose source has no directive
    rows: [{ name: __svml_u64div4, share: 30 }, { name: eos, share: 70 }]
    sources: { a.c: "void eos(long n) {\n  for (long k = 0; k < n; k++) p[k / nx][k % nx] = 0;\n}\n" }
    says: flat index
    never_says: inner index private
