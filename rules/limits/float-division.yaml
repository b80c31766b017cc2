id: float-division
title: A hot loop is limited by divisions or square roots
limit: divisions or square roots
area: loops
thresholds:
  min_share: 25
  min_loop_share: 5
  min_loop_part: 0.5  # of the loop's time that goes to dividing
  removable: 0.4
let:
  # MAQAO has no samples for each instruction, but its model names the divider.
  dividing_share: fp_division_share ?? if(bottleneck matches 'DIV|SQRT', self_share, 0)
select: loops where own and self_share >= min_loop_share and fp_divisions + square_roots > 0 and dividing_share >= min_loop_part * self_share
except:
  Its other instructions take longer: issue_cycles > divider_cycles
  Its divisions wait for memory: random_share >= dividing_share - random_share and random_bytes > last_cache_bytes
cost: sum(rows, dividing_share)
when: cost >= min_share
gain: cost * removable
# Whether a division can be saved is for the reader to see.
severity: low
confidence: { high: known(divider_cycles), medium: true }
explains: [low-vector-length-use, generic-target, hotspot]
columns: [fp_divisions, square_roots, fp_division_share]
locate:
  - { at: rows, sites: float-division }
  - rows
seen: >-
  About {{ cost | percent }} of the time goes to floating divisions and square roots in {{ rows }}.[[ They occupy the divider for at least
  {{ hottest.divider_cycles }} cycles of an iteration, while all its instructions could start in {{ hottest.issue_cycles }}.]]
why: A core has one divider, and it takes several times as long for a result as a multiplier does. On many CPUs wider vectors take it longer still.
max_steps: 3
advice:
  - when: known(invariant_divisor) and hottest.fp_divisions > 0
    text: '{{ invariant_divisor }} does not change in the loop. Work out its reciprocal before line {{ loop_line }}, and multiply by that.'
    changes_results: in the last bits
  - when: known(shared_divisor) and hottest.fp_divisions > 1
    except: shared_divisor == invariant_divisor
    text: Several values are divided by {{ shared_divisor }}. Work out its reciprocal once, and multiply by that.
    changes_results: in the last bits
  - when: known(float_functions)
    text: Call {{ float_functions }} on these `float` values. The functions without `f` work in double precision, which takes about twice as long.
    changes_results: in the last bits
  - when: known(double_constant)
    text: Give constants such as {{ double_constant }} an `f`. Without it, these `float` values are worked on in double precision.
    changes_results: in the last bits
  - when: hottest.fp_divisions > 1
    except: known(shared_divisor) or source_divisions <= 1
    text: Divide less often. Write `a / b / c` as `a / (b * c)`, and add fractions over one denominator, so that one division is left.
    changes_results: in the last bits, and where the product of divisors overflows
  - when: hottest.fp_divisions > 0 and not known(loop_line)
    text: If a divisor does not change in the loop, compute its reciprocal before the loop and multiply.
    changes_results: in the last bits
  - when: hottest.square_roots > 0
    text: Where a square root is only compared with something, compare the squares.
    changes_results: in the last bits
  - except: known(invariant_divisor) or known(shared_divisor) or known(float_functions)
    text: Where single precision is exact enough, use it for this step. The divider takes about half as long for it.
    changes_results: true
unless: Each result needs a division of its own. Then this loop is as fast as the CPU allows.
verify: Compare the loop's seconds.
tests:
  - fires: three divisions for one result
    rows: [{ loop: 'a.c:1-3', share: 90, fp_divisions: 3, square_roots: 0, fp_division_share: 88, vectorization_ratio: 100, vector_length_use: 25 }]
    says: Divide less often
    gain: 35
    explains: [low-vector-length-use]
  - fires: two loops that are just enough
    rows:
      - { loop: 'a.c:1-3', share: 36, fp_divisions: 3, square_roots: 0, fp_division_share: 20 }
      - { loop: 'a.c:5-7', share: 6, fp_divisions: 3, square_roots: 0, fp_division_share: 6 }
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-3', share: 36, fp_divisions: 3, square_roots: 0, fp_division_share: 24 }
      - { loop: 'a.c:5-7', share: 4, fp_divisions: 3, square_roots: 0, fp_division_share: 4 }
  - silent: a loop that mostly does other things
    rows: [{ loop: 'a.c:1-3', share: 90, fp_divisions: 3, square_roots: 0, fp_division_share: 40 }]
  - fires: MAQAO's model names the divider
    rows: [{ loop: 'a.c:1-3', share: 60, fp_divisions: 1, square_roots: 1, bottleneck: DIV/SQRT }]
  - fires: a divisor that does not change
    rows: [{ loop: 'a.c:2-3', share: 90, fp_divisions: 2, square_roots: 0, fp_division_share: 88 }]
    sources:
      a.c: |
        void main(int n, double *u, double dx) {
          for (int i = 0; i < n; i++)
            u[i] = u[i] / (dx * dx);
        }
    says: '`dx * dx` does not change in the loop'
    never_says: Divide less often
