id: scalar-math-calls
title: Math functions are called one value at a time
limit: scalar math calls
thresholds: { min_share: 15, medium_share: 35, high_share: 50, removable: 0.75 }
let:
  has_pow: (rows where name matches 'pow').share * 20 >= share
  calling_loops: hot_loops where callees matches '(?m)^(exp|log|pow|a?sin|a?cos|a?tan|erf|cbrt|hypot|fmod)'
  # Where each step needs the last one's result, there are no values to take together.
  is_chained: not has_pow and calling_loops.count > 0 and (calling_loops where recurrences > 0).count == calling_loops.count
  site: if(known(main_callers.hottest.math_call), main_callers.hottest, calling_loops.hottest)
  has_fixed_power: known(site.fixed_power)
  is_tied: is_chained or site.dependence_cause == 'recurrence'
  adds_up: known(site.reduction_clauses)
  lacking_flags: if(adds_up, flag('vectorize', 'native', 'vector-math', 'reorder-sums'), flag('vectorize', 'native', 'vector-math'))
select: family('scalar-math')
when: share >= min_share
gain: share * removable
severity: { high: share >= high_share except is_chained, medium: has_fixed_power or (share >= medium_share except is_chained) }
explains: [vectorization]
locate:
  - busy_callers + (main_callers where has_lines except not (source matches '(?i)(exp|log|pow|sin|cos|tan|erf|mod)[a-z0-9]* *\(|\*\*'))
  - { at: 'top(hot_loops where calls > 0, 3)', candidate: true }
  - { at: hot_code, lines: &calls '(?i)\b(exp(2|m1)?|log(2|10|1p)?|pow|a?(sin|cos|tan)h?|sincos|atan2|erfc?|cbrt|hypot|fmod)f? *\(', candidate: true }
  - { at: hot_code where is_fortran, lines: '\*\*', candidate: true }
  - { at: sampled_code, lines: *calls, candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in the scalar math library, in {{ rows }}.'
why: Each call handles one value, and a loop with such a call is not vectorized.
max_steps: 3
advice:
  - when: has_fixed_power
    text: Write {{ site.fixed_power }} as {{ site.power_product }}.[[{{ site.power_product matches 'sqrt' }} Build with {{ flag('no-errno') }} too, or `sqrt` keeps the loop scalar.]]
    changes_results: in the last bits
  - when: has_pow and not known(site.math_call)
    text: If an exponent is a small whole or half number, write that power as a product, with a square root for the half.
    changes_results: in the last bits
  - when: known(site.invariant_call)
    text: '{{ site.invariant_call }} does not change in the loop. Work it out once, before line {{ site.loop_line }}.'
    changes_results: false
  - when: known(site.repeated_call)
    text: >-
      {{ site.repeated_call }} depends only on {{ site.loop_counter }}, and is worked out again in each pass of the loop around it. Fill a table with its values once,
      before that loop.
    changes_results: false
  - when: is_tied
    text: >-
      Each iteration needs[[ {{ site.dependence_write }},]] a result of the one before. To use vector versions, advance several independent cases in one loop, or compute the
      arguments first and apply the function in a second loop.
    changes_results: false
  - when: known(lacking_flags) and not adds_up
    except: is_tied or known(site.other_call)
    text: &build >-
      Build the file that holds the loop with {{ lacking_flags }}, so that the compiler can call vector versions.[[{{ name matches 'fmod' }} `fmod` has
      none.]][[{{ toolchain == 'clang' }} Clang may have them only for `exp`, `log`, `pow`, `sin` and `cos`.]]
    changes_results: &inexact vector versions are a few units in the last place less exact, and fast-math also reorders sums and assumes there is no NaN
    experiment: { flags: [vectorize, native, vector-math] }
  - when: known(lacking_flags) and adds_up
    except: is_tied or known(site.other_call)
    text: *build
    changes_results: *inexact
    experiment: { flags: [vectorize, native, vector-math, reorder-sums] }
  - when: known(site.invariant_test)
    except: is_tied
    text: >-
      {{ site.invariant_test }} does not change in the loop over {{ site.loop_counter }}, but keeps it scalar. Test it once before line {{ site.loop_line }}, with a copy of the
      loop for each outcome, so that the compiler can call vector versions.
    changes_results: vector versions are a few units in the last place less exact
  - when: known(site.float_functions)
    text: Call {{ site.float_functions }} on these `float` values. The functions without `f` work in double precision, which takes longer.
    changes_results: in the last bits
  - except: is_tied or has_fixed_power
    text: >-
      Give[[ {{ site.math_call }}]][[{{ not known(site.math_call) }} the call]] a loop of its own: store the arguments in an array, apply the function to that array,
      and use the results in a third loop. So simple a loop can call vector versions[[, in a build with {{ lacking_flags }}]].
    changes_results: vector versions are a few units in the last place less exact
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
  - fires: a power that is a product
    rows:
      - { name: drag, share: 20, build: GNU C17 12.2.0 -O3 }
      - { name: pow, module: libm.so.6, share: 80, stack: ['drag at a.c:3'] }
    sources:
      a.c: |
        void drag(int n, double *v) {
          for (int i = 0; i < n; i++)
            v[i] = pow(v[i], 1.5);
        }
    says: Write `pow(v[i], 1.5)` as `v[i] * sqrt(v[i])`
  - fires: any other power, in a build that has the flags, behind a test that does not change
    rows:
      - { name: state, share: 20, build: GNU Fortran2008 12.2.0 -Ofast -march=znver3 }
      - { name: pow, module: libm.so.6, share: 80, stack: ['state at a.f90:4'] }
    sources:
      a.f90: |
        subroutine state(n, p, wall)
          real :: p(n); logical :: wall
          do i = 1, n
            p(i) = p(i)**1.4
            if (wall) p(i) = -p(i)
          end do
        end subroutine
    says: '`wall` does not change in the loop over `i`'
    never_says: Build
  - fires: a call that does not change
    rows:
      - { name: decay, share: 20 }
      - { name: exp, module: libm.so.6, share: 80, stack: ['decay at a.c:3'] }
    sources:
      a.c: |
        void decay(int n, double *v, double dt) {
          for (int i = 0; i < n; i++)
            v[i] *= exp(-dt);
        }
    says: '`exp(-dt)` does not change in the loop'
  - fires: a caller that was inlined has the flags of its file
    rows:
      - { name: step, share: 20, lines: 'a.c:10-20', build: GNU C17 12.2.0 -Ofast -march=znver3 }
      - { name: exp, module: libm.so.6, share: 80, stack: ['decay at a.c:3'] }
    never_says: -march
  - fires: without callers, the function that names it has few samples
    rows: [{ name: pow, module: libm.so.6, share: 80 }, { name: sort, share: 19 }, { name: drag, share: 1 }]
    sources:
      a.c: |
        void sort(int n, double *v) {
          swap(v, n);
        }
        void drag(double *v) {
          *v = pow(*v, 1.3);
        }
    at: a.c:5
