id: formatted-io
title: Converting numbers to and from text is expensive
thresholds: { min_share: 15 }
select: family('formatted-io')
# LLVM's OpenMP runtime formats a name as it starts a loop.
when: share - (share_under('^__kmpc_(for_static|dispatch)_init') ?? 0) >= min_share
estimate: true
severity: { high: share >= 35, medium: share >= 20 }
explains: [serial-section, allocation-churn]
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
