id: complex-arithmetic
title: Complex products and quotients go through helper calls
limit: complex arithmetic
thresholds: { min_share: 8, removable: 0.7 }
let:
  divides: (rows where name matches '^__div').count > 0
select: family('complex-helpers')
when: share >= min_share
# The arithmetic that replaces the helpers takes time too.
gain: share * removable
explains: [vectorization]
locate: [main_callers, { at: hot_spots, candidate: true }]
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: C and C++ require care for infinities, NaN and overflow in complex arithmetic, so the compiler calls a helper instead of inlining a few operations.
advice:
  - when: known(flag('fast-complex'))
    text: Build the calling file with {{ flag('fast-complex') }}.
    experiment: { flags: [fast-complex] }
    changes_results: in the last bits, and for infinite, NaN or extreme values
  - except: known(flag('fast-complex'))
    text: >-
      Write the operation out in real and imaginary parts: a product is `(a*c - b*d, a*d + b*c)`[[{{ divides }}, and a quotient is the product with
      the divisor's conjugate, over `c*c + d*d`]].
    changes_results: in the last bits, and for infinite, NaN or extreme values
  - when: divides
    text: Where many values share a divisor, multiply by its reciprocal, computed once.
    changes_results: in the last bits
unless: The code relies on infinite complex values.
verify: Profile again; the helpers should be gone.
tests:
  - fires: complex division
    rows: [{ name: __divdc3, module: libgcc_s.so.1, share: 40 }]
    says: real and imaginary parts
    never_says: '`-f'
  - fires: products, with a compiler that has a flag for them
    rows: [{ name: __muldc3, share: 40 }, { name: step, share: 60, build: GNU C17 12.2.0 -O2 }]
    says: '`-fcx-fortran-rules`'
    never_says: reciprocal
  - silent: a small share
    rows: [{ name: __muldc3, share: 2 }]
  - fires: just enough
    rows: [{ name: __muldc3, share: 8.8 }]
    gain: 6
  - silent: a little less
    rows: [{ name: __muldc3, share: 7.2 }]
  - fires: the calling loop is scalar because of it
    rows:
      - { name: __muldc3, share: 40 }
      - { name: step, share: 55 }
      - { loop: 'a.c:1-3', share: 55, vectorization_ratio: 0 }
    explains: [loop-not-vectorized]
