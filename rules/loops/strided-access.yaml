id: strided-access
title: A hot loop jumps through memory
limit: strided access
area: loops
thresholds:
  min_share: 20
  min_loop_share: 5
  min_stride_bytes: 64   # from one iteration to the next
  min_vector_ratio: 90   # percent of vector instructions, for a loop to count as filling its vectors
  max_cached_lines: 128  # so few cache lines stay in the cache
  removable: 0.5
let:
  value_bytes: 8
  # Only perf.data tells how far a stream moves, and whether an outer loop moves it by one element.
  is_traced: known(transposed_streams)
  # A stride that is known only at run time is mostly 1 for a Fortran assumed-shape array.
  traced_far_streams: max(transposed_streams, if(stride_bytes >= min_stride_bytes, stride_n, 0) + if(is_fortran, 0, stride_unknown))
  # MAQAO also counts a plain moving pointer as an unknown stride, and an unrolled one as a long stride. So the source must tell.
  far_streams: if(is_traced, traced_far_streams, strided_arrays)
  near_streams: if(is_traced, stride_1, contiguous_arrays)
  # An unrolled inner loop leaves its outer loop with a long stride.
  fills_vectors: vectorization_ratio >= min_vector_ratio and gathers == 0
  can_swap: (swap_safety != 'unsafe' and not is_transpose) ?? if(is_traced, transposed_streams > 0, parent.is_loop)
  swap_check: >-
    if(swap_safety == 'safe', '', swap_safety == 'overlap', 'First make sure that the arrays or rows which the loops write overlap no others. ',
       'First make sure that no iteration needs what another writes, other than in a sum. ')
select: loops where own and self_share >= min_loop_share and innermost and (is_traced or not fills_vectors) and far_streams >= max(1, near_streams)
except:
  It calls a function: calls > 0
  It uses whole cache lines: fills_vectors and stride_used_bytes >= min_stride_bytes
  It jumps for one value beside whole vectors: fills_vectors and stride_1 > 0 and stride_used_bytes <= value_bytes and far_streams == 1
  Its strides turn out to be short: stride_n == 0 and runtime_stride_bytes < min_stride_bytes
  It keeps to a few lines, which stay in the cache: transposed_streams == 0 and footprint_bytes <= max_cached_lines * (runtime_stride_bytes ?? stride_bytes)
  The compiler has swapped the loops already: stride_n + stride_unknown + stride_indirect == 0
when: share >= min_share
gain: share * removable
confidence: { high: transposed_streams > 0, medium: true }
explains: [vectorization]
columns: [stride_1, stride_n, stride_unknown, stride_bytes]
locate:
  - rows
  - { at: rows.hottest.parent where is_loop, also: true }
seen: >-
  {{ share | percent }} of the time is spent in {{ rows }}. Each iteration jumps over elements in {{ hottest.far_streams }} of the
  {{ if(is_traced, 'memory streams', 'arrays') | plain }}[[{{ hottest.stride_n > 0 }} (by up to {{ hottest.stride_bytes }} bytes)]][[{{ hottest.near_streams > 0 }},
  and takes the next element in {{ hottest.near_streams }}]].
why: Memory is fetched in cache lines. A loop that uses one element of each line wastes the rest, and it vectorizes badly.
max_steps: 3
advice:
  - when: can_swap and known(swap_counter)
    text: >-
      {{ swap_check | plain }}Swap the loops, so that the one over {{ swap_counter }} runs inside the one over {{ loop_counter }} and walks {{ strided_access }}
      element by element.[[ The inner range depends on {{ swap_bound }}, so choose the new bounds to give the same pairs of
      indices.]][[{{ not is_perfect_nest }} The statements around the inner loop get loops over {{ swap_counter }} of their own.]][[ Make
      {{ swap_scalars }} an array with an element for each {{ swap_counter }}.]][[{{ nest_omp has 'loop' }} Threads must still get different values of
      {{ swap_counter }}: if they share that loop, put the directive on a new outer loop over blocks of it.]]
    changes_results: only if a floating-point sum runs over both loops
  - when: can_swap and is_fortran and known(reducing_call) and not known(swap_counter)
    text: >-
      {{ reducing_call }} jumps through its array. Write it as a loop of its own, outside the loop over the first index, which adds to a whole row of results in
      each pass.
    changes_results: false
  - when: can_swap and not known(swap_counter)
    except: is_fortran and known(reducing_call)
    text: >-
      {{ swap_check | plain }}Swap the loops, so that the innermost one runs over the {{ if(is_fortran, 'first', 'last') | plain }} index. If some arrays need one order
      and some the other, as in a transpose, work in blocks of about 64 by 64.
    changes_results: only if a floating-point sum runs over both loops
  - when: is_transpose and swap_safety != 'unsafe'
    text: >-
      {{ swap_check | plain }}Tile the loops over {{ swap_counter }} and {{ loop_counter }} in blocks of about 64 by 64, so that the cache lines of {{ strided_access }} are
      used up while they are in the cache. That pays from some thousands of rows on, or if their length is a power of two. To swap the loops would
      only make another array jump.
    changes_results: only if a floating-point sum runs over both loops
  - when: known(strided_access)
    text: >-
      [[{{ swap_safety == 'unsafe' }}Leave the order of the loops, since iterations read what others write diagonally. ]]Store the array of {{ strided_access }}
      transposed, if no other hot loop needs its present order.
    changes_results: false
  - when: not can_swap and not known(strided_access)
    text: >-
      Store the data in the order in which this loop reads it. If it reads a few fields of large structures, keep each of those
      fields in an array of its own; if it walks one column at a time, transpose the array or work on whole rows.
    changes_results: false
unless: The data fits in the first-level cache[[{{ is_traced and stride_unknown > 0 }}, or the stride turns out to be 1 at run time]].
verify: Profile again; the loop's streams should have stride 1.
tests:
  - fires: the inner loop runs over the wrong index
    rows:
      - { loop: 'mix.f90:9-13', share: 99 }
      - { loop: 'mix.f90:10-12', nested: true, share: 98, stride_1: 0, stride_n: 0, stride_unknown: 3, transposed_streams: 3 }
    says: first index
  - silent: the fields of small structures
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 0, stride_n: 2, stride_bytes: 24, stride_unknown: 0, transposed_streams: 0 }]
  - silent: assumed-shape arrays
    rows: [{ loop: 'a.f90:1-3', share: 98, stride_1: 0, stride_n: 0, stride_unknown: 2, transposed_streams: 0 }]
  - silent: rows that are read as whole vectors
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 1, stride_n: 1, stride_bytes: 1024, stride_unknown: 0, transposed_streams: 1, vectorization_ratio: 99, gathers: 0, stride_used_bytes: 64 }]
  - fires: two loops that use one element of each cache line
    rows:
      - { loop: 'a.c:1-3', share: 16, stride_1: 0, stride_n: 1, stride_bytes: 64, stride_unknown: 0, transposed_streams: 0, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 6, stride_1: 0, stride_n: 1, stride_bytes: 64, stride_unknown: 0, transposed_streams: 0, vectorization_ratio: 0 }
    gain: 11
    explains: [loop-not-vectorized]
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-3', share: 19, stride_1: 0, stride_n: 1, stride_bytes: 64, stride_unknown: 0, transposed_streams: 0, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 4, stride_1: 0, stride_n: 1, stride_bytes: 64, stride_unknown: 0, transposed_streams: 0, vectorization_ratio: 0 }
  - silent: two elements of each line
    rows: [{ loop: 'a.c:1-3', share: 90, stride_1: 0, stride_n: 1, stride_bytes: 32, stride_unknown: 0, transposed_streams: 0, vectorization_ratio: 0 }]
  - fires: MAQAO's unknown strides, where the source walks down columns
    rows:
      - { name: scale, share: 99 }
      - { loop: 'a.c:2-4', share: 99 }
      - { loop: 'a.c:3-4', nested: true, share: 98, stride_1: 0, stride_n: 0, stride_unknown: 2, stride_indirect: 0, vectorization_ratio: 0 }
    sources: &columns
      a.c: |
        void scale(double *a, double *b, int n) {
          for (int j = 0; j < n; j++)
            for (int i = 0; i < n; i++)
              a[i * n + j] *= b[i * n + j];
        }
    says: jumps over elements in 2 of the arrays
    at: a.c:3-4
    explains: [loop-not-vectorized]
  - silent: the same source, which the compiler has swapped
    rows:
      - { name: scale, share: 99 }
      - { loop: 'a.c:3-4', share: 98, stride_1: 2, stride_n: 0, stride_unknown: 0, stride_indirect: 0, vectorization_ratio: 0 }
    sources: *columns
  - silent: MAQAO's unknown strides, where the source walks along its arrays
    rows:
      - { name: pull, share: 99 }
      - { loop: 'a.c:2-4', share: 99 }
      - { loop: 'a.c:3-4', nested: true, share: 98, stride_1: 0, stride_n: 0, stride_unknown: 3, stride_indirect: 0, vectorization_ratio: 0 }
    sources:
      a.c: |
        void pull(struct Bodies p, int n) {
          for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
              p.f[i] += p.m[j] * (p.x[j] - p.x[i]);
        }
  - not_checked: unknown strides alone are no evidence
    rows:
      - { loop: 'a.c:2-4', share: 99 }
      - { loop: 'a.c:3-4', nested: true, share: 98, stride_1: 0, stride_n: 0, stride_unknown: 3, stride_indirect: 0, vectorization_ratio: 0 }
  - not_checked: the source alone does not show what the compiler made of it
    rows:
      - { name: scale, share: 99 }
      - { loop: 'a.c:3-4', share: 98 }
    sources: *columns
  - fires: vectors that are partly filled one element at a time
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 1, stride_n: 1, stride_bytes: 1024, stride_unknown: 0, transposed_streams: 1, vectorization_ratio: 80, gathers: 0 }]
  - fires: vectors that use a quarter of each cache line
    rows:
      - { loop: 'a.c:1-5', share: 99 }
      - { loop: 'a.c:2-4', nested: true, share: 98, stride_1: 0, stride_n: 2, stride_bytes: 1024, stride_unknown: 0, transposed_streams: 2, vectorization_ratio: 100, gathers: 0, stride_used_bytes: 16 }
  - silent: a run-time stride that is measured to be one element
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 0, stride_n: 0, stride_unknown: 1, transposed_streams: 0, runtime_stride_bytes: 8 }]
  - fires: a long stride in a loop that is only partly vectorized
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 0, stride_n: 1, stride_bytes: 1024, stride_unknown: 0, transposed_streams: 1, vectorization_ratio: 60, gathers: 0, stride_used_bytes: 64 }]
  - fires: sums down the columns
    rows:
      - { name: totals, share: 99 }
      - { loop: 'a.c:2-7', share: 99 }
      - &column { loop: 'a.c:4-5', nested: true, share: 98, stride_1: 0, stride_n: 0, stride_unknown: 1, transposed_streams: 1 }
    sources:
      a.c: |
        void totals(const double *rain, double *restrict out, int n) {
          for (int x = 0; x < n; x++) {
            double sum = 0;
            for (int y = 0; y < n; y++)
              sum += rain[y * n + x];
            out[x] = sum;
          }
        }
    says: Make `sum` an array with an element for each `x`
    never_says: make sure
  - fires: a triangle, with a factor for each column
    rows: [{ name: scale, share: 99 }, { loop: 'a.c:2-6', share: 99 }, *column]
    sources:
      a.c: |
        void scale(double *restrict u, const double *by, int n, double t) {
          for (int x = 0; x < n; x++) {
            t = by[x];
            for (int y = x; y < n; y++)
              u[y * n + x] *= t;
          }
        }
    says: same pairs of indices. The statements around the inner loop get loops over `x` of their own. Make `t` an array
  - fires: a diagonal dependence forbids the swap
    rows: [{ name: shift, share: 99 }, { loop: 'a.c:3-5', share: 99 }, *column]
    sources:
      a.c: |
        double u[900][900];
        void shift(int n) {
          for (int x = 0; x < n; x++)
            for (int y = 1; y < n; y++)
              u[y][x] = u[y - 1][x + 1];
        }
    says: Leave the order of the loops
    never_says: Swap
  - fires: a transpose
    rows: [{ name: flip, share: 99 }, { loop: 'a.c:3-5', share: 99 }, *column]
    sources:
      a.c: |
        double u[900][900], v[900][900];
        void flip(int n) {
          for (int x = 0; x < n; x++)
            for (int y = 0; y < n; y++)
              u[x][y] = v[y][x];
        }
    says: Tile the loops over `x` and `y`
  - silent: a hundred blocks
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 0, stride_n: 0, stride_unknown: 1, transposed_streams: 0, runtime_stride_bytes: 4160, footprint_bytes: 416000 }]
  - fires: twice as many
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 0, stride_n: 0, stride_unknown: 1, transposed_streams: 0, runtime_stride_bytes: 4160, footprint_bytes: 832000 }]
  - silent: an unrolled row of vectors, beside one value from a column
    rows: [{ loop: 'a.c:1-3', share: 98, stride_1: 1, stride_n: 1, stride_bytes: 1024, stride_unknown: 0, transposed_streams: 1, vectorization_ratio: 98, gathers: 0, stride_used_bytes: 4 }]
