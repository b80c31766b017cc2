id: formatted-io
title: Converting numbers to and from text is expensive
limit: formatting
thresholds: { min_share: 15, medium_share: 20, high_share: 35 }
select: family('formatted-io')
# LLVM's OpenMP runtime formats a name as it starts a loop.
when: share_outside('^__kmpc_(for_static|dispatch)_init') >= min_share
estimate: true
severity: { high: share >= high_share, medium: share >= medium_share }
explains: [serial-section]
locate:
  - main_callers
  - { at: 'top(own_code, 5)', lines: '(?i)printf|scanf|\b(write|read) *\(', candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: Converting one floating-point number exactly takes hundreds of instructions, far more than writing its bytes.
advice:
  - text: Write and read whole arrays in binary form.
    changes_results: the file's format changes, so its readers must change too
    example:
      c:
        before: for (int i = 0; i < n; i++) fprintf(out, "%.17g\n", x[i]);
        after: fwrite(x, sizeof *x, n, out);
      fortran:
        before: write(unit, '(es24.16)') (x(i), i = 1, n)
        after: write(unit) x   ! opened with form='unformatted', access='stream'
  - text: If it must be text, write it less often[[{{ own_code.language == 'cpp' }}, or convert with `std::to_chars` and `std::from_chars`]].
unless: The text is read or written once, and production runs compute for much longer.
verify: Profile again; the conversion routines should be gone.
tests:
  - fires: printing doubles
    rows: [{ name: __printf_fp_l, module: libc.so.6, share: 30 }, { name: __mpn_mul_1, module: libc.so.6, share: 15 }]
  - silent: a few messages
    rows: [{ name: __vfprintf_internal, module: libc.so.6, share: 2 }]
  - silent: text that the OpenMP runtime formats
    rows:
      - { name: __vfprintf_internal, module: libc.so.6, share: 30, stack: [__kmpc_for_static_init_4, .omp_outlined.] }
  - fires: just enough
    rows: [{ name: __printf_fp_l, module: libc.so.6, share: 16 }]
    severity: low
  - silent: a little less
    rows: [{ name: __printf_fp_l, module: libc.so.6, share: 14 }]
  - fires: a medium share
    rows: [{ name: __printf_fp_l, module: libc.so.6, share: 21 }]
    severity: medium
  - fires: a high share
    rows: [{ name: __printf_fp_l, module: libc.so.6, share: 36 }]
    severity: high
  - fires: in the serial part of a threaded program
    run: { wall_seconds: 2 }
    rows:
      - { name: __printf_fp_l, module: libc.so.6, per_thread: [40, 0] }
      - { name: step._omp_fn.0, per_thread: [10, 10] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 40] }
    explains: [serial-section]
