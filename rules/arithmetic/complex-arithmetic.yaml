id: complex-arithmetic
title: Complex products and quotients go through helper calls
thresholds: { min_share: 8 }
select: family('complex-helpers')
when: share >= min_share
estimate: true
explains: [loop-not-vectorized]
locate: [main_callers, { at: hot_spots, candidate: true }]
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: C and C++ require care for infinities, NaN and overflow in complex arithmetic, so the compiler calls a helper instead of inlining a few operations.
advice:
  - text: >-
      {{ if(toolchain in ['clang', 'arm'], 'Build the file with `-fcx-limited-range` (Clang 18 or later), or else `-ffast-math`.',
      'Build the file with `-fcx-fortran-rules`, which keeps the scaling of quotients, or with `-fcx-limited-range`, which does not.') | plain }}
    changes_results: in the last bits, and for infinite, NaN or extreme values
unless: The code relies on infinite complex values.
verify: Profile again; the helpers should be gone.
tests:
  - fires: complex division
    rows: [{ name: __divdc3, module: libgcc_s.so.1, share: 40 }]
  - silent: a small share
    rows: [{ name: __muldc3, share: 2 }]
