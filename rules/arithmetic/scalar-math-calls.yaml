id: scalar-math-calls
title: Math functions are called one value at a time
limit: scalar math calls
thresholds: { min_share: 15, medium_share: 35, high_share: 50, removable: 0.75 }
let:
  has_pow: (rows where name matches 'pow').share * 20 >= share
  has_fixed_power: main_callers.source matches 'powf? *\([^;]*, *-?[0-9]+(\.[05]?)?f? *\)'
  calling_loops: hot_loops where callees matches '(?m)^(exp|log|pow|a?sin|a?cos|a?tan|erf|cbrt|hypot|fmod)'
  # Where each step needs the last one's result, there are no values to take together.
  is_chained: (not has_pow and calling_loops.count > 0 and (calling_loops where recurrences > 0).count == calling_loops.count) ?? false
  vector_math_flags: >-
    if(toolchain == 'clang' and is_arm, '-O3 -mcpu=native -fveclib=ArmPL -fno-math-errno',
       toolchain == 'clang', '-O3 -march=native -fveclib=libmvec -fno-math-errno', toolchain == 'arm', '-O3 -mcpu=native -fsimdmath',
       toolchain == 'intel' or is_fortran, '-O3 ' + target_flag, '-O3 ' + target_flag + ' -ffast-math')
select: family('scalar-math')
when: share >= min_share
gain: share * removable
severity: { high: share >= high_share and not is_chained, medium: share >= medium_share and not is_chained or has_fixed_power }
explains: [vectorization]
locate:
  - busy_callers + (main_callers where has_lines and (source matches '(?i)(exp|log|pow|sin|cos|tan|erf|mod)[a-z0-9]* *\(|\*\*' ?? true))
  - { at: 'top(hot_loops where calls > 0, 3)', candidate: true }
  - { at: hot_code, lines: '(?i)\b(exp|log|pow|sin|cos|tan|atan2?|tanh|erfc?)f? *\(', candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in the scalar math library, in {{ rows }}.'
why: Each call handles one value, and a loop with such a call is not vectorized.
advice:
  - when: has_pow or has_fixed_power
    text: Write powers with a small fixed exponent as products and square roots.[[{{ not is_fortran }} Add `-fno-math-errno`, or `sqrt` keeps the loop scalar.]]
    changes_results: in the last bits
    example:
      c:
        before: double w = pow(r2, 1.5) + pow(x, 3);
        after: double w = r2 * sqrt(r2) + x * x * x;
      fortran:
        before: w = r2**1.5d0 + x**3.0d0
        after: w = r2 * sqrt(r2) + x**3
  - text: Move calls whose argument does not change out of the loop, and keep values that repeat in a table.
    changes_results: false
  - when: is_chained
    text: Each iteration needs a result of the one before. To use vector versions, advance several independent cases in one loop, or compute the arguments first and apply the function in a second loop.
    changes_results: false
  - text: >-
      Let the compiler call vector versions: build the file with the loop with {{ vector_math_flags }}[[{{ toolchain == '' }} (for GCC)]].
      The loop must be simple enough to vectorize, and not every function has a vector version: `fmod` has none[[{{ toolchain == 'clang' }},
      and Clang may use only `exp`, `log`, `pow`, `sin` and `cos`]].
    changes_results: vector versions are a few units in the last place less exact, and fast-math also reorders sums and assumes there is no NaN
unless: Each argument depends on the result before it, as in a time-stepping recurrence.
verify: Profile again; the calls should be gone, or have vector names such as `_ZGVdN4v_exp`.
tests:
  - fires: a stripped libm that the profiler names wrongly
    run: { profiler: maqao }
    rows:
      - { name: f64xsubf128, module: libm-2.31.so, share: 58 }
      - { name: pow, module: libm-2.31.so, share: 10 }
    never_says: f64xsubf128
  - fires: a recurrence, where little can be done
    rows:
      - { loop: 'rotor.c:8-13', share: 20, recurrences: 1, callees: sin }
      - { name: __sin_fma, module: libm.so.6, share: 80 }
    severity: low
  - silent: vector math
    rows: [{ name: _ZGVdN4v_cos_avx2, module: libmvec.so.1, share: 85 }]
  - silent: vector math of NVHPC
    rows: [{ name: __fd_exp_4_avx2, module: libnvcpumath.so, share: 45 }, { name: __fd_log_8_avx512, module: libnvcpumath.so, share: 20 }]
  - fires: just enough
    rows: [{ name: exp, module: libm.so.6, share: 16 }]
    severity: low
    gain: 12
  - fires: not yet a medium share
    rows: [{ name: exp, module: libm.so.6, share: 34 }]
    severity: low
  - silent: a little less
    rows: [{ name: exp, module: libm.so.6, share: 14 }]
  - fires: a medium share
    rows: [{ name: exp, module: libm.so.6, share: 36 }]
    severity: medium
  - fires: a high share
    rows: [{ name: exp, module: libm.so.6, share: 51 }]
    severity: high
  - fires: the calling loop is scalar because of it
    rows:
      - { name: exp, module: libm.so.6, share: 40 }
      - { name: step, share: 55 }
      - { loop: 'a.c:1-3', share: 55, vectorization_ratio: 0 }
    explains: [loop-not-vectorized]
