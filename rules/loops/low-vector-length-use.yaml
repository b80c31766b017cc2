id: low-vector-length-use
title: Vectorized loops use only part of the vector width
limit: narrow vectors
area: vectorization
thresholds:
  min_share: 20
  min_loop_share: 0.5
  min_ratio: 50       # percent of the loop's instructions that are vector instructions
  max_length_use: 30  # percent of the CPU's vector width
  removable: 0.3
  medium_gain: 10
  high_gain: 25
let:
  sse_bits: 128
  # Good 256-bit code scores 50% on a 512-bit CPU, but 128-bit code on a wider CPU leaves at least half unused.
  is_narrow: not is_arm and vector_bits == sse_bits and run.vector_bits > sse_bits
  is_held_back: flags matches '-mprefer-(vector-width=128|avx128)|-mno-avx2?( |$)'
  may_be_generic: has_generic_target ?? true
  is_gathering: vector_length_use <= max_length_use except vector_bits <= sse_bits and has_generic_target
  # With the right flags, 128 bits are often all that a loop can fill, as with one complex number at a time.
  has_cause: may_be_generic or is_held_back or is_gathering
  wants_width: 2 * (rows where gains_from_width).share >= share
  is_vector_loop: own and innermost and vectorization_ratio >= min_ratio
select: loops where self_share >= min_loop_share and is_vector_loop and vector_length_use <= max_length_use
also: loops where self_share >= min_loop_share and is_vector_loop and is_narrow
except:
  Memory, the divider, a call or a recurrence sets its pace: not gains_from_width and not is_gathering
when: share >= min_share
gain: share * removable
severity: { high: has_cause and gain >= high_gain, medium: has_cause and gain >= medium_gain }
confidence: { high: has_generic_target or is_held_back, medium: true }
explains: [generic-target]
columns: [vectorization_ratio, vector_length_use, vector_bits]
locate:
  - { at: rows where not has_lines, omp: collapse, candidate: true }
  - rows
seen: >-
  {{ if(count == 1, 'A loop', 'Loops') | plain }} with {{ share | percent }} of the time[[{{ count > 1 }} ({{ count }} of them)]]
  {{ if(count == 1, 'is', 'are') | plain }} {{ vectorization_ratio | percent }} vectorized, but use[[{{ count == 1 }}s]] only
  {{ vector_length_use | percent }} of the CPU's vector length.[[{{ has_generic_target }} The code was built for the oldest x86-64 CPUs.]]
why: >-
  Each instruction handles fewer values than it could. Either the build does not target this CPU, or the loop fills its vectors
  one element at a time because the compiler cannot see that the accesses are contiguous.
max_steps: 3
advice:
  - when: nest_omp has 'simd-collapse'
    text: Under `simd collapse`, elements are fetched one by one. Share out the outer loop alone, and put `simd` on the contiguous inner loop.
    changes_results: only the order within a floating-point reduction
  - when: wants_width and (is_arm or may_be_generic) and known(flag('native'))
    text: >-
      {{ if(has_generic_target, 'Build', 'Unless the build does so already, build') | plain }} for the CPU that runs the code, with {{ flag('native') }},
      or name that CPU if you build on another.
    changes_results: fused multiply-add rounds once instead of twice
    experiment: { flags: [native] }
  - when: is_held_back
    text: >-
      Remove the flag that keeps the compiler to 128 bits, {{ if(flags matches 'width=128', '-mprefer-vector-width=128', flags matches 'avx128', '-mprefer-avx128',
      flags matches '-mno-avx( |$)', '-mno-avx', '-mno-avx2') }}.
    changes_results: only the order within a floating-point reduction
  - when: wants_width and is_narrow and not may_be_generic and known(flag('full-vectors'))
    except: is_held_back
    text: The build allows wider vectors, but the compiler chose 128 bits. Build with {{ flag('full-vectors') }}.
    changes_results: only the order within a floating-point reduction
    experiment: { flags: [full-vectors] }
  - when: is_narrow and source matches '(?i)(simdlen|safelen) *[(]'
    text: Its `simdlen` or `safelen` clause limits the width. Raise it, but `safelen` only as far as the nearest iteration that it depends on.
    changes_results: only the order within a floating-point reduction
  - when: is_gathering and known(indirect_access)
    text: >-
      The elements of {{ indirect_access }} are fetched one by one. If the subscript comes from dividing a flat counter, write nested loops. If it is
      loaded, copy those elements into a contiguous array once.
    changes_results: false
  - when: is_gathering
    except: is_held_back or known(indirect_access) or nest_omp has 'simd-collapse'
    text: >-
      If the loop is collapsed, has `k / nx` in a subscript or reads single fields of structures, its elements are fetched one by one. Let the innermost
      loop run along contiguous arrays.
    changes_results: only the order within a floating-point reduction
  - when: wants_width and may_be_generic and not known(flag('native'))
    text: Check that the build targets the CPU that runs the code.
    changes_results: fused multiply-add rounds once instead of twice
  - when: wants_width and run.vector_bits >= 512 and known(flag('wide-vectors'))
    text: For this CPU's 512-bit vectors, build with {{ flag('native', 'wide-vectors') }}[[{{ not known(has_flag('wide-vectors')) }}, unless you do so already]].
    changes_results: fused multiply-add rounds once instead of twice
    experiment: { flags: [native, wide-vectors] }
unless: The loops are limited by memory bandwidth, where wider vectors gain little.
verify: Profile again; vector length use should be 50% or more, and the wall time lower.
tests:
  - fires: many loops make one finding
    rows:
      - { loop: 'a.cpp:10-20', share: 40, vectorization_ratio: 75, vector_length_use: 20 }
      - { loop: 'a.cpp:30-40', share: 35, vectorization_ratio: 70, vector_length_use: 20 }
    says: 75.0% of the time
  - fires: the default target on a 256-bit CPU
    run: { vector_bits: 256 }
    rows:
      - { name: series, share: 99, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'series.c:4-7', share: 99, vectorization_ratio: 100, vector_length_use: 50, vector_bits: 128 }
    says: -march=native
  - fires: a flag that asks for narrow vectors
    run: { vector_bits: 256 }
    rows:
      - { name: shape, share: 99, build: GNU C17 12.2.0 -march=znver3 -mprefer-vector-width=128 -O3 }
      - { loop: 'shape.c:4-7', share: 99, vectorization_ratio: 100, vector_length_use: 50, vector_bits: 128 }
    says: Remove the flag
    severity: high
  - silent: good 256-bit code on a 512-bit CPU
    run: { vector_bits: 512 }
    rows: [{ loop: 'a.c:1-3', share: 95, vectorization_ratio: 100, vector_length_use: 50, vector_bits: 256 }]
  - not_checked: no vector metrics
    rows: [{ loop: 'a.c:1-3', share: 95 }]
  - fires: two loops that are just enough together
    rows:
      - { loop: 'a.c:1-3', share: 19.5, vectorization_ratio: 51, vector_length_use: 29 }
      - { loop: 'a.c:5-7', share: 0.7, vectorization_ratio: 51, vector_length_use: 29 }
    severity: low
    gain: 6
  - silent: a little less, beside a tiny loop
    rows:
      - { loop: 'a.c:1-3', share: 19.8, vectorization_ratio: 51, vector_length_use: 29 }
      - { loop: 'a.c:5-7', share: 0.4, vectorization_ratio: 51, vector_length_use: 29 }
  - silent: half scalar
    rows: [{ loop: 'a.c:1-3', share: 90, vectorization_ratio: 49, vector_length_use: 29 }]
  - silent: a little more of the width
    rows: [{ loop: 'a.c:1-3', share: 90, vectorization_ratio: 51, vector_length_use: 31 }]
  - fires: the default target is the cause
    rows:
      - { name: series, share: 50, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 50, vectorization_ratio: 51, vector_length_use: 29 }
    severity: medium
    explains: [generic-target]
  - fires: the last flag forbids wide vectors
    run: { vector_bits: 256 }
    rows:
      - { name: shape, share: 99, build: GNU C17 12.2.0 -O3 -march=znver3 -mno-avx2 }
      - { loop: 'a.c:1-3', share: 99, vectorization_ratio: 100, vector_length_use: 50, vector_bits: 128 }
    says: Remove the flag
  - silent: the default target, in a loop over more data than the caches hold
    run: { vector_bits: 512 }
    rows:
      - { name: triad, share: 99, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 99, vectorization_ratio: 100, vector_length_use: 25, vector_bits: 128, footprint_bytes: 1e9 }
  - fires: single elements in such a loop, which no flag helps
    run: { vector_bits: 512 }
    rows:
      - { name: triad, share: 99, build: GNU C17 12.2.0 -march=znver4 -O3 }
      - { loop: 'a.c:1-3', share: 99, vectorization_ratio: 60, vector_length_use: 25, vector_bits: 256, footprint_bytes: 1e9 }
    says: fetched one by one
    never_says: -mprefer
