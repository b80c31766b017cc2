id: exceptions-thrown
title: Exceptions are thrown on a hot path
limit: exceptions
thresholds: { min_share: 10 }
applies: program_language != 'fortran'
select: family('exceptions')
# A stripped libgcc names few of the unwinder's functions.
cost: share + (family('system') where module matches '^libgcc_s').share
when: cost >= min_share
estimate: true
locate: [main_callers, { at: 'top(own_code, 5)', lines: '\bthrow\b', candidate: true }]
seen: '{{ cost | percent }} of the time goes to unwinding the stack, in {{ rows }}.'
why: A throw looks up and interprets tables for every frame it leaves, which takes microseconds. A `try` block that catches nothing is free.
advice:
  - text: Report outcomes that are common through the return value.
    changes_results: false
    example:
      cpp:
        before: if (!inside(p)) throw std::out_of_range("p");
        after: if (!inside(p)) return std::nullopt;
unless: The program takes backtraces, which use the same unwinder.
verify: Profile again; the `_Unwind_` routines should be gone.
tests:
  - fires: unwinding
    rows: [{ name: _Unwind_Find_FDE, module: libgcc_s.so.1, share: 8 }, { name: unknown_function, module: libgcc_s.so.1, share: 50 }]
  - silent: other helpers of libgcc
    rows: [{ name: unknown_function, module: libgcc_s.so.1, share: 50 }]
  - fires: just enough
    rows: [{ name: __cxa_throw, share: 11 }]
  - silent: a little less
    rows: [{ name: __cxa_throw, share: 9 }]
