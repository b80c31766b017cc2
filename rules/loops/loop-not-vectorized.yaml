# Fires when innermost loops that run as scalar code, and that could run in vectors, take a fifth of the time together.
# The advice is about the hottest of them. It removes what ties the iterations together if anything does, and else what holds the compiler back.
#
# To read it: `rows` are the selected loops, and `hottest` is the one with most time. `a except b` is `a` unless `b` is known to hold.
# A text in [[ ]] that opens with a condition is shown only where that holds. `perf-advisor rules fields` lists the names not defined here.
id: loop-not-vectorized
title: A hot loop is not vectorized
limit: scalar code    # its words in the page's table of hot loops
area: vectorization
thresholds:
  min_share: 20       # of all such loops together
  min_loop_share: 5
  max_ratio: 25       # percent of the loop's instructions that are vector instructions
  max_paths: 4        # ways through the loop's body
  max_exits: 4        # ways out of it
  medium_share: 35
  high_share: 80
  removable: 0.3
let:
  # ---- From the machine code. `paths`, `exits`, `stores` and `fp_operations` are counts for one iteration.
  # A loop that computes and stores, and can also be left early, is checking for errors. A search would store nothing.
  has_check: exits > 1 and exits <= max_exits and paths == 1 and stores > 0 and fp_operations > 1
  is_branchless: hottest.paths <= 1
  # Searches and bit counts often have no vector form.
  only_reads_integers: fp_operations == 0 and stores == 0

  # ---- From the build's flags and the compiler's remarks. `flag('purpose')` is the flag for that purpose, and is unknown if none is lacking.
  is_switched_off: flags matches '-fno-(tree-(loop-)?)?vectorize'
  lacks_vectorizer: compiler == 'gcc' and optimization_level < 3 and not (flags matches '-ftree-(loop-)?vectorize')
  needs_no_errno: square_roots > 0 and not is_fortran and known(flag('no-errno'))
  blames_bounds: remarks matches 'number of iterations|number of loop iterations|alias|array bounds|dependence|unsafe dependent'

  # ---- From the source.
  # The source has an inner `omp simd` loop up to a name such as LANES, but the compiler has unrolled that loop away.
  has_lost_simd: hottest.innermost and inner_simd_bound matches '[A-Za-z]'
  # A word for the way in which one iteration uses what another writes.
  tie: if(has_lost_simd, '', dependence_cause)
  # The kinds that rule vectors out. Groups 1 and 2 below have a step and an example for each.
  is_tied: >-
    tie in ['order', 'read-ahead', 'overwrite', 'previous', 'position', 'shared-sum', 'fixed-element', 'mirror', 'offset', 'gather', 'scatter',
            'recurrence', 'packing', 'random', 'input-output']
  # The iterations are independent, unless different pointers reach the same memory.
  may_overlap: dependence == 'overlap'
  # Then a value such as f->gain is loaded anew in each iteration, since a store may have changed it.
  reloads_after_stores: may_overlap and known(invariant_loads) and not is_fortran

  # ---- Sums, maxima and minima.
  is_reduction: fp_reductions > 0 or remarks matches 'reorder floating|unsafe fp math'
  # The machine code or the remarks show one; where they do not tell, the source does.
  adds_up: hottest.is_reduction ?? known(reduction_clauses)
  # if (a[i] > 0) total += a[i];
  adds_under_test: known(data_test) and reduction_clauses matches '[(][+]:'
  # OpenMP has no reduction for std::complex, nor a way into an algorithm's loop.
  is_library_reduction: function_source matches 'complex<' or source matches '_element|accumulate|inner_product'

  # ---- How sure the advice is.
  # The easiest case: one path, no sum, and a vectorizer that is switched on.
  is_plain: paths == 1 except is_reduction or lacks_vectorizer
  # Whether a step below surely names the obstacle.
  has_reason: >-
    is_switched_off or has_lost_simd or needs_no_errno or hottest.has_check or known(counter_test) or reloads_after_stores
    or adds_up and dependence != 'carried' and not is_simd

  # ---- Words for the steps. "[[Build with ...]]" is left out if the build lacks no flag.
  simd_pragma: if(is_fortran, '!$omp simd', '#pragma omp simd')
  lacking_flags: if(needs_no_errno, flag('vectorize', 'no-errno'), flag('vectorize'))
  sum_flags: >-
    if(adds_under_test and needs_no_errno, flag('simd-directives', 'no-traps', 'no-errno'), adds_under_test, flag('simd-directives', 'no-traps'),
       needs_no_errno, flag('simd-directives', 'no-errno'), flag('simd-directives'))

select: loops where own and innermost and self_share >= min_loop_share and vectorization_ratio <= max_ratio
# Reasons to leave a loop out, since no step here would help. `is_tie_removable` holds for the ties of group 1 below, and for a second counter.
except:
  It needs the result of the iteration before: recurrences > 0 except is_tie_removable
  It can end early: exits > 1 and not has_check
  It calls a function: calls > 0
  It follows indices or pointers: stride_indirect > 0 except is_tie_removable
  It has atomic updates: atomics > 0
  Threads fight over its cache lines: true_sharing_share > self_share / 2
  It divides integers: integer_divisions > 0
  It branches too much: paths > max_paths except has_lost_simd
  It runs across the rows of an array: transposed_streams > 0
when: share >= min_share
# The percentage of the run that a fix is taken to win, which ranks the finding.
gain: share * removable
severity:
  high: share >= high_share and is_plain except only_reads_integers
  medium: share >= medium_share except only_reads_integers
# It is sure where the machine code was searched for dependences, and no access skips elements.
confidence: { high: known(recurrences) and stride_unknown + stride_n == 0, medium: true }
columns: [vectorization_ratio, vector_length_use]
seen: >-
  {{ share | percent }} of the time is spent in scalar code in {{ rows }}.
  [[{{ blames_bounds }}The compiler's remarks say that it cannot count the iterations or separate the accesses. The likely reason
  is aliasing: it must assume that each store may change the loop's bound, pointers or inputs.]]
why: A scalar loop handles one value per instruction, where the CPU could handle four, eight or more.

# A finding shows the first three steps that apply, and only one from each `first_of`. The examples are bodies of a loop over `i`.
# `dependence_write` and `dependence_read` quote the two accesses that are tied, such as b[i] and b[i-1].
# `race_check` and `further_race_check` are a sentence "First make sure that...", or empty if the source leaves no doubt.
# `omp_clauses` are the `private` and `reduction` clauses that the loop needs.
max_steps: 3
advice:
  # 1. The iterations are tied, and a rewrite unties them.
  - when: is_tied
    changes_results: false
    first_of:
      - when: tie == 'order'            # c[i] = b[i-1]; b[i] = a[i];
        text: >-
          {{ further_race_check | plain }}Line {{ dependence_read_line }} reads {{ dependence_read }}, which line {{ dependence_write_line }} wrote as
          {{ dependence_write }} in an earlier iteration. Split the loop in two: first a loop with line {{ dependence_write_line }} and any statement
          that must run before it, then a loop with the rest.[[{{ known(private_clauses) }} Set a variable that both need in each of them.]][[ Build
          with {{ lacking_flags }} too.]]
      - when: tie == 'read-ahead'       # a[i] = c[i]; b[i] = a[i+1];
        text: >-
          {{ further_race_check | plain }}Line {{ dependence_read_line }} reads {{ dependence_read }} before a later iteration overwrites it as
          {{ dependence_write }}. Load {{ dependence_read }} into a local variable at the top of the body, under any test that guards it, and use that
          variable in line {{ dependence_read_line }}.[[ Build with {{ lacking_flags }} too.]]
      - when: tie == 'overwrite'        # a[i] = c[i]; a[i+1] = b[i];
        text: >-
          {{ further_race_check | plain }}What line {{ dependence_write_line }} stores in {{ dependence_write }}, a later iteration overwrites as
          {{ dependence_read }}. Keep that value in a local variable, and store it only for the last elements, after the loop.[[ Build with
          {{ lacking_flags }} too.]]
      - when: tie == 'previous'         # b[i] = a[i] - t; t = a[i];
        text: >-
          {{ further_race_check | plain }}{{ dependence_write }} carries a value from line {{ dependence_write_line }} into the next iteration. Peel
          the first iteration off the loop. In the others, write out in its place what that line gives for the iteration before, and do the same for
          any other variable that is handed on.[[ Build with {{ lacking_flags }} too.]]
      - when: tie == 'position'         # if (a[i] > top) { top = a[i]; at = i; }
        text: >-
          {{ further_race_check | plain }}The loop keeps the extreme value {{ dependence_write }} together with its position. Find the value alone in
          a loop under {{ simd_pragma }} with a `max` or `min` reduction, and then look for its first position in a second loop.[[ Build with
          {{ flag('simd-directives') }}.]][[{{ toolchain == 'clang' }} Clang also needs {{ flag('fast-math') }}.]]
        changes_results: only if the data holds NaN
      - when: tie == 'shared-sum'       # s->total += a[i];
        text: >-
          {{ further_race_check | plain }}Each iteration adds to {{ dependence_write }} in memory. Add up in a local variable, under {{ simd_pragma }}
          with a `reduction` for it, and update {{ dependence_write }} once after the loop.[[ Build with {{ flag('simd-directives') }}.]]
        changes_results: the sum adds in another order; and it is wrong if another array of the loop overlaps that element
      - when: tie == 'fixed-element'    # a[i] = a[k];
        text: >-
          {{ further_race_check | plain }}{{ dependence_write }} and {{ dependence_read }} can be the same element. Split the loop after the iteration
          in which they are, if there is one, and before each part load the element that stays the same into a local variable.[[ Build with
          {{ lacking_flags }} too.]]
      - when: tie == 'mirror'           # a[i] = a[n-i];
        text: >-
          {{ further_race_check | plain }}{{ dependence_write }} and {{ dependence_read }} move towards each other. Split the loop where they cross,
          so that neither half reads what it writes, and mark each half with {{ simd_pragma + omp_clauses }}.[[ Build with
          {{ flag('simd-directives') }}.]]

  # 2. They are tied, and only the programmer or another algorithm can untie them.
  - when: is_tied
    changes_results: false
    first_of:
      - when: tie in ['offset', 'gather', 'scatter']    # a[i] = a[i+k];  or  a[i] = a[col[i]];  or  a[col[i]] += b[i];
        text: >-
          First make sure that no iteration reaches[[ as {{ dependence_read }}]] an element that
          {{ if(dependence_read_line > dependence_write_line, 'another writes', 'an earlier one wrote') | plain }} as {{ dependence_write }}, which
          the compiler cannot know[[{{ has_other_dependence or known(written_arrays) }}, and that they share nothing else that is written]]. Then put
          {{ simd_pragma + omp_clauses }} above line {{ loop_line }}.[[ Build with {{ flag('simd-directives') }}.]]
        changes_results: only if an iteration does, and then they are wrong
      - when: tie == 'recurrence'                       # a[i] = a[i-1] * b[i];
        text: >-
          Each iteration needs {{ dependence_write }} from an earlier one, so this loop must not be forced into vectors.[[ The loop over
          {{ independent_counter }} around it has no such dependence. If the arrays or rows that it writes overlap no others, make that one the innermost,
          with its elements side by side in memory.]][[{{ not known(independent_counter) }} If there are several independent sequences, advance them
          together in an inner loop.]]
      - when: tie == 'packing'                          # if (a[i] > 0) b[count++] = a[i];
        text: >-
          {{ dependence_write }} advances only in some iterations, so none knows its place in advance. Do the arithmetic for all elements in a loop of
          its own, and pack the results in a second loop.
      - when: tie in ['random', 'input-output']         # a[i] = rand();  or a printf
        text: The order of {{ dependence_write }} must stay as it is. Do that in a loop of its own, through an array, and leave the arithmetic in this one.

  # 3. Obstacles that must go whether or not they are tied.
  - when: is_switched_off
    text: The build switches the vectorizer off. Remove that flag, which ends in `vectorize`.
    changes_results: in Fortran, in the last bits, through vector math functions
  - when: has_lost_simd
    text: >-
      The `omp simd` loop inside this one runs only to {{ inner_simd_bound }}, and the compiler has left no loop of it. Raise {{ inner_simd_bound }}
      to 16 or more, so that it fills several vectors.
    changes_results: false
  - when: hottest.has_check             # if (a[i] < 0) abort();
    text: >-
      The loop can be left early[[, on {{ exit_test }}]]. Make that check in a loop of its own before this one, or note the error in a flag and test
      it afterwards.[[ Build with {{ lacking_flags }} too.]]
    changes_results: only in what is computed before an error stops the run

  # 4. Nothing ties them but a sum, which the compiler may not reorder.
  - when: adds_up                       # total += a[i];
    except: is_tied
    changes_results: a sum adds in another order
    steps:
      - first_of:
          - when: is_library_reduction or known(reducing_call)    # total = sum(u * u)
            text: >-
              [[{{ reducing_call }} works in order. ]]Write the reduction as a plain loop over real
              numbers[[{{ function_source matches '(?i)complex' }}, with the real and imaginary parts apart]], and mark it with {{ simd_pragma }} and
              a `reduction` clause.[[ Build with {{ flag('simd-directives') }}.]]
          - except: is_simd or dependence == 'carried'            # not if it has `omp simd` already, or any other dependence
            text: >-
              {{ race_check | plain }}Put {{ simd_pragma + omp_clauses + if(known(reduction_clauses), '', ' reduction(+:SUM)') }} above [[line
              {{ loop_line }}]][[{{ not known(loop_line) }}the loop]], since the compiler may not reorder floating-point operations
              unasked.[[{{ adds_under_test }} Unless {{ data_test }} guards an index or a pointer, add in every iteration, and let the test select the
              term or 0.]][[ Build with {{ sum_flags }}.]][[{{ toolchain == 'clang' and reduction_clauses matches '[(]m(ax|in):' }} For a maximum or
              minimum, Clang also needs {{ flag('fast-math') }}.]]
      - when: outlined and toolchain == 'clang'                   # in a parallel region
        except: is_library_reduction
        text: >-
          Clang can keep a parallel loop's reduction variable in memory, and then refuses even `simd`. In that case let the parallel loop run over
          blocks of a few thousand elements, and sum each block into a local variable in an inner `simd` loop.
        changes_results: the sum adds in another order

  # 5. In any loop, double precision that was not meant.
  - when: known(float_functions)        # x[i] = sqrt(x[i]);  on floats
    text: >-
      Call {{ float_functions }} on these `float` values, which the functions without `f` convert to `double` and back.[[ Give constants such as
      {{ double_constant }} an `f` as well.]][[ Build with {{ lacking_flags }} too.]]
    changes_results: in the last bits

  # 6. Vectors are possible, but something holds the compiler back.
  - except: is_tied
    changes_results: false
    steps:
      - when: needs_no_errno
        text: Build with {{ lacking_flags }}. A square root that must set `errno` keeps the loop scalar.
        experiment: { flags: [vectorize, no-errno] }
      - when: known(invariant_test)     # if (damped) ...
        except: is_branchless
        text: >-
          {{ invariant_test }} does not change in the loop over {{ loop_counter }}. Test it once before line {{ loop_line }}, with a copy of the loop
          for each outcome.[[ Build with {{ lacking_flags }} too.]]
      - when: known(counter_test)       # if (i == 0) ...
        text: >-
          {{ counter_test }} depends only on {{ loop_counter }}. Split the loop where its outcome changes, so that no part needs the test.[[ Build
          with {{ lacking_flags }} too.]]
      - when: reloads_after_stores      # f->out[i] = f->gain * f->in[i];
        text: >-
          First make sure that {{ written_arrays }} shares no memory with[[ {{ aliased_arrays }} or]] the loop's other data. Then copy
          {{ invariant_loads }} into local variables before the loop, and reach its arrays through local `__restrict` pointers. As it is, the compiler
          must load them again after each store.[[ Build with {{ lacking_flags }} too.]]
        changes_results: only if the arrays do overlap, and then they are wrong
      - when: known(data_test) or tie == 'jump'    # if (a[i] > 0) ...  or a goto
        except: is_branchless or hottest.has_check or adds_up
        text: >-
          Replace [[the branch on {{ data_test }}]] with a selection that assigns in every case, such as
          {{ if(is_fortran, 'merge(new, old, test)', 'test ? new : old') }}. Both values must be safe to compute, so keep a test that guards an index
          or a pointer.[[ Build with {{ flag('vectorize', 'no-traps') }} too.]]
      - when: lacks_vectorizer and known(flag('vectorize'))
        except: needs_no_errno
        text: Build with {{ flag('vectorize') }}. At lower levels GCC vectorizes few loops or none.
        changes_results: in Fortran, in the last bits, through vector math functions
        experiment: { flags: [vectorize] }
      - when: tie == 'second-counter'   # j += 2; b[j] = a[i];
        text: Work {{ dependence_write }} out from {{ loop_counter }} in each iteration, in place of advancing it, so that no iteration waits for the one before.
        changes_results: in the last bits, if it is a floating-point value
      - when: (hottest.stride_n > 0 except has_lost_simd) or hottest.stride_unknown > 0 and strided_arrays > 0    # a[i][j] = 0;
        except: adds_up
        text: >-
          Some of its accesses skip elements. Let the loop run over the {{ if(is_fortran, 'first', 'last') | plain }} index, and keep each field of a
          structure in an array of its own.
      - when: may_overlap               # out[i] = in[i];  through pointers
        except: adds_up or is_simd or has_lost_simd or reloads_after_stores
        text: >-
          First make sure that {{ written_arrays }} shares no memory with[[ {{ aliased_arrays }} or]] the loop's other data. Then tell the compiler
          so, with {{ simd_pragma + omp_clauses }} above line {{ loop_line }}.[[ Build with {{ flag('simd-directives') }}.]]
        changes_results: only if the arrays do overlap, and then they are wrong

  # 7. What the compiler says, or how to ask it.
  - except: is_tied
    steps:
      - when: blames_bounds and not known(dependence)    # the source was not read
        except: is_fortran
        text: >-
          First make sure that the arrays which the loop writes overlap no others. Then rule out aliasing: copy the bound and every field that the
          loop reads into local variables, and declare the pointers `restrict`.
        changes_results: only if the arrays do overlap, and then they are wrong
      - when: known(remarks)
        text: 'The compiler gives this reason: {{ remarks }}'
      - except: known(remarks) or has_reason
        text: >-
          Ask the compiler why it leaves the loop scalar[[, with {{ flag('remarks') }}]][[{{ toolchain in ['gcc', 'clang', 'arm'] }}, and pass its
          output to `--remarks`]].[[{{ not known(source) }} With `--source-root`, the loop's source is read for the reason.]]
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
  - fires: a build without the vectorizer
    rows:
      - { name: scale, share: 81, build: GNU C17 12.2.0 -O3 -fno-tree-vectorize }
      - { loop: 'a.c:1-3', share: 81, vectorization_ratio: 0 }
    says: switches the vectorizer off
  - fires: a statement that reads what a later one wrote
    rows: [&scalar { loop: 'a.c:3-6', share: 99, vectorization_ratio: 0, recurrences: 1, paths: 1, stores: 2 }]
    sources:
      a.c: |
        double heat[900], flux[900];
        void main(int n) {
          for (int i = 1; i < n; i++) {
            heat[i] += flux[i - 1];
            flux[i] *= 0.5;
          }
        }
    says: Line 4 reads `flux[i - 1]`, which line 5 wrote as `flux[i]`
    never_says: simd
  - fires: the same through pointers, which may overlap
    rows: [*scalar]
    sources:
      a.c: |
        void main(int n, double *heat, double *flux) {
          double t;
          for (int i = 1; i < n; i++) {
            heat[i] += flux[i - 1];
            flux[i] *= 0.5;
          }
        }
    says: is the only one. Line 4 reads
  - fires: a read at an unknown distance, after the store
    rows: [{ loop: 'a.c:3-7', share: 99, vectorization_ratio: 0, recurrences: 0 }]
    sources:
      a.c: |
        double heat[900], flux[900];
        void main(int n, int k) { double t;
          for (int i = 1; i < n; i++) {
            t = 2 * flux[i];
            heat[i] = t * t;
            flux[i] = heat[i + k];
          }
        }
    says: another writes as `heat[i]`, which the compiler cannot know. Then put `#pragma omp simd private(t)`
  - fires: a value that is handed on
    rows: [*scalar]
    sources:
      a.c: |
        void main(int n, double *rate, double *level) {
          double before = 0;
          for (int i = 0; i < n; i++) {
            rate[i] = level[i] - before;
            before = level[i];
          }
        }
    says: '`before` carries a value from line 5'
    never_says: restrict
  - silent: a true recurrence
    rows: [*scalar]
    sources: &recurrence
      a.c: |
        void main(int n, double *level) {
          double sum = 0;
          for (int i = 1; i < n; i++) {
            sum += level[i];
            level[i] += level[i - 1];
          }
        }
  - fires: a recurrence that only the source shows, beside a sum
    rows: [&summing { loop: 'a.c:3-6', share: 99, vectorization_ratio: 0, fp_reductions: 1 }]
    sources: *recurrence
    says: must not be forced into vectors
    never_says: simd
  - fires: a sum, with its own variables
    rows: [*summing]
    sources:
      a.c: |
        void main(int n, double *level) {
          double total = 0, d;
          for (int i = 0; i < n; i++) {
            d = level[i] - 1;
            total += d * d;
          }
        }
    says: Put `#pragma omp simd private(d) reduction(+:total)` above line 3
    never_says: make sure
  - fires: a sum under a test
    rows: [{ name: main, share: 99, build: GNU C17 12.2.0 -O3 -fopenmp }, *summing]
    sources:
      a.c: |
        void main(int n, double *level) {
          double total = 0;
          for (int i = 0; i < n; i++) {
            if (level[i] > 0)
              total += 2 * level[i];
          }
        }
    says: select the term or 0. Build with `-fno-trapping-math`
  - fires: a sum whose source is not at hand
    rows: [*summing]
    says: First make sure that no iteration reads or writes what another writes. Put
  - fires: Fortran's intrinsic
    rows: [{ name: norm, share: 99 }, { loop: 'a.f90:3', share: 99, vectorization_ratio: 0, fp_reductions: 1 }]
    sources:
      a.f90: |
        subroutine norm(u, total)
          real :: u(:), total
          total = sum(u * u)
        end subroutine
    says: '`sum(u * u)` works in order'
  - fires: fields that each store may change
    rows: [{ loop: 'a.c:2-3', share: 99, vectorization_ratio: 0, recurrences: 0 }]
    sources:
      a.c: |
        void main(struct Filter *f) {
          for (int i = 0; i < f->n; i++)
            f->out[i] = f->gain * f->in[i];
        }
    says: copy `f->n, f->gain` into local variables
  - fires: a test that does not change
    rows: [{ loop: 'a.c:3-4', share: 99, vectorization_ratio: 0, recurrences: 0, paths: 2 }]
    sources:
      a.c: |
        double u[900];
        void main(int n, int damped) {
          for (int i = 0; i < n; i++)
            if (damped) u[i] *= 0.9; else u[i] += 1;
        }
    says: '`damped` does not change in the loop over `i`'
    never_says: restrict
  - fires: double precision on floats
    rows:
      - { name: main, share: 99, build: GNU C17 12.2.0 -O3 }
      - { loop: 'a.c:2-3', share: 99, vectorization_ratio: 0, recurrences: 0, square_roots: 1 }
    sources:
      a.c: |
        void main(int n, float *speed) {
          for (int i = 0; i < n; i++)
            speed[i] = sqrt(speed[i]);
        }
    says: Call `sqrtf` on these `float` values
  - fires: a sum in memory, beside a store that cannot be followed
    rows: [{ loop: 'a.c:3-6', share: 99, vectorization_ratio: 0 }]
    sources:
      a.c: |
        double total[2], u[900], bins[9]; int kind[900];
        void main(int n) {
          for (int i = 0; i < n; i++) {
            total[0] += u[i];
            bins[kind[i]] += 1;
          }
        }
    says: is the only one. Each iteration adds to `total[0]`
  - fires: a simd loop that is too short to remain
    rows: [{ loop: 'a.c:2-6', share: 99, vectorization_ratio: 0, paths: 64 }]
    sources:
      a.c: |
        void main(int n, float *energy, float *r) {
          for (int i = 0; i < n; i++) {
        #pragma omp simd
            for (int l = 0; l < LANES; l++)
              energy[l] += r[i] > l ? r[i] : 0;
          }
        }
    says: Raise `LANES`
    never_says: reduction
