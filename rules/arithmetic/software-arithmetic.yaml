id: software-arithmetic
title: Quad-precision or 128-bit arithmetic runs in software
limit: arithmetic in software
thresholds: { min_share: 10, removable: 0.7 }
let:
  is_integer: name matches 'ti[34]$'
select: family('wide-arithmetic')
when: share >= min_share
# The arithmetic that replaces the helpers takes time too.
gain: share * removable
explains: [vectorization, integer-division]
locate: [main_callers, { at: hot_spots, candidate: true }]
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: >-
  The CPU has no instructions for this type, so each operation is a call of dozens of them. No compiler flag removes it.
  [[{{ is_arm and not is_integer }}On AArch64 Linux, plain `long double` is such a type.]]
advice:
  - when: not is_integer
    text: Use double precision. Where the wide type only protects a long sum, use compensated summation, and build that file without fast-math.
    changes_results: precision falls to that of a double
    example:
      c:
        before: __float128 sum = 0;   // sum += x[i];
        after: |
          double sum = 0, lost = 0;
          // double y = x[i] - lost, t = sum + y; lost = (t - sum) - y; sum = t;
      fortran:
        before: 'real(16) :: total   ! total = total + x(i)'
        after: 'real(8) :: total, lost   ! y = x(i) - lost; t = total + y; lost = (t - total) - y; total = t'
  - when: is_integer
    text: Use 64-bit integers where the values fit. For products modulo a fixed number, use Montgomery or Barrett reduction, which need no division.
    changes_results: false
unless: The result needs the full width.
verify: Profile again; the helpers should be gone.
tests:
  - fires: quad-precision products
    rows: [{ name: __multf3, share: 50 }]
    says: compensated
  - silent: a misleading name in libm
    rows: [{ name: f64xsubf128, module: libm.so.6, share: 58 }]
  - fires: just enough
    rows: [{ name: __multf3, share: 11 }]
    gain: 8
  - silent: a little less
    rows: [{ name: __multf3, share: 9 }]
  - fires: the calling loop is scalar because of it
    rows:
      - { name: __multf3, share: 40 }
      - { name: step, share: 55 }
      - { loop: 'a.c:1-3', share: 55, vectorization_ratio: 0 }
    explains: [loop-not-vectorized]
