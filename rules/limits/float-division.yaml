id: float-division
title: A hot loop is limited by divisions or square roots
limit: divisions or square roots
area: loops
thresholds: { min_share: 25, min_loop_share: 5, min_loop_part: 0.5, removable: 0.4 }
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
advice:
  - when: hottest.fp_divisions > 1
    text: Divide less often. Where values share a divisor, multiply by its reciprocal; write `a / b / c` as `a / (b * c)`, and add fractions over one denominator.
    changes_results: in the last bits, and where the product of divisors overflows
  - when: hottest.fp_divisions == 1
    text: If the divisor does not change in the loop, compute its reciprocal before the loop and multiply.
    changes_results: in the last bits
  - when: hottest.square_roots > 0
    except: is_fortran
    text: If the values are `float`, call `sqrtf`, since C's `sqrt` works in double precision. Where only the order matters, compare the squares.
    changes_results: in the last bits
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
