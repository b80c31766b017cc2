id: integer-division
title: A hot loop divides integers
limit: integer division
thresholds:
  min_share: 15
  min_loop_share: 2
  division_cost: 20  # instructions that one division counts as, where the samples do not show its time
  removable: 0.75
let:
  # Without samples for each instruction, a division is taken to cost as much as `division_cost` other instructions.
  dividing_share: division_share ?? self_share * integer_divisions * division_cost / (integer_divisions * division_cost + instructions)
  has_remainder: source matches '(?i)%[ =]|[ )]%|\bmod(ulo)? *\(' or not is_fortran and source matches '%'
  # The remainder of a sum or difference, or one to which Fortran adds 1.
  wraps: source matches '(?i)[-+][^()\n]*\) *%|\bmod(ulo)? *\(([^,\n]*[-+]|.*\) *\+ *1\b)'
  splits: has_remainder and source matches '(?i)= *\(?[a-z_]\w* */ *\(?[a-z_]'
select: (hot_loops + (own_code where self_share >= 1 and known(division_share))) where dividing_share >= min_loop_share
cost: sum(rows, dividing_share)
when: cost >= min_share
# The samples also hold the instructions that wait for the result.
gain: cost * removable
confidence: { high: known(division_share), medium: true }
explains: [loops, vectorization]
columns: [division_share, integer_divisions]
locate:
  # Debug information can give a division the line of a neighbouring statement.
  - { at: rows, sites: integer-division, lines: '(?i)[/%]|(mod|modulo|div) *\(' }
  - { at: rows where not known(source), sites: integer-division }
  - rows
seen: About {{ cost | percent }} of the time goes to integer division or remainder by a variable, in {{ rows }}.
why: A division takes ten to forty times as long as an addition, and it keeps the loop from being vectorized.
max_steps: 3
advice:
  - when: nest_omp has 'collapse' and not has_remainder
    text: >-
      The compiler divides to recover the indices of the `collapse` nest. If its outer loop has enough iterations for all threads, remove
      that clause, and keep the inner index private.
    changes_results: only the order within a floating-point reduction
  - when: splits
    text: The loop splits a flat index with a quotient and a remainder. Write nested loops instead.
    changes_results: false
  - when: wraps
    text: If the index is at most one period out of range, compare and correct it in place of the remainder, or handle the edges outside the loop.
    changes_results: false
    example:
      c:
        before: int right = (i + 1) % n;
        after: 'int right = i + 1 == n ? 0 : i + 1;'
      fortran:
        before: right = mod(i, n) + 1
        after: right = merge(1, i + 1, i == n)
  - text: >-
      If the divisor is known when you build, make it a constant, which the compiler turns into a multiplication. If it is only
      the same throughout the loop, prepare that multiplication before the loop, as libdivide does.
    changes_results: false
unless: Both operands really change from one iteration to the next.
verify: Profile again; the loop should have no division left.
tests:
  - fires: a remainder in the hot loop
    rows: [{ loop: 'ring.c:4-6', share: 95, division_share: 70 }]
  - silent: a division that costs little
    rows: [{ loop: 'ring.c:4-6', share: 95, division_share: 3 }]
  - fires: several loops that add up
    rows:
      - { loop: 'a.c:1-3', share: 40, division_share: 13, vectorization_ratio: 0 }
      - { loop: 'a.c:5-7', share: 9, division_share: 3 }
    gain: 12
    explains: [loop-not-vectorized]
  - silent: a little less, beside a loop that hardly divides
    rows:
      - { loop: 'a.c:1-3', share: 40, division_share: 14 }
      - { loop: 'a.c:5-7', share: 9, division_share: 1.5 }
  - fires: only the count of instructions is known
    rows: [{ loop: 'a.c:1-3', share: 40, integer_divisions: 1, instructions: 20 }]
    says: About 20.0%
  - fires: an index that wraps around
    rows: [{ loop: 'a.c:2-3', share: 95, division_share: 70 }]
    sources: { a.c: "void main(int n) {\n  for (int i = 0; i < n; i++)\n    b[i] = a[(i + 1) % n];\n}\n" }
    says: compare and correct
    never_says: nested loops
  - fires: a flat index
    rows: [{ loop: 'a.f90:2-5', share: 95, division_share: 70 }]
    sources: { a.f90: "subroutine main(n)\n  do p = 0, n*n - 1\n    j = p / n\n    a(mod(p, n), j) = 0\n  end do\nend\n" }
    says: nested loops
    never_says: compare and correct
  - fires: a division that only the compiler wrote
    rows: [{ loop: 'a.c:3-4', share: 95, division_share: 70 }]
    sources: { a.c: "void main(int n) {\n#pragma omp for collapse(2)\n  for (int j = 0; j < n; j++)\n    for (int i = 0; i < n; i++) a[j][i] = 0;\n}\n" }
    says: remove that clause
