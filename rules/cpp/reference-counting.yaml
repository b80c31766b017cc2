id: reference-counting
title: Shared pointers are copied in a hot loop
thresholds: { min_share: 8 }
applies: not (own_code.is_fortran ?? false)
select: family('reference-count')
when: share >= min_share
estimate: true
explains: [atomic-contention]
covers: callers.function
locate: [main_callers, { at: hot_code, lines: shared_ptr, candidate: true }, { at: hot_code, candidate: true }]
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: Each copy of a `shared_ptr` updates a count twice, atomically once the process has threads.
advice:
  - text: Pass and iterate by reference, and copy the pointer only to keep the object.
    changes_results: false
    example:
      cpp:
        before: double mass(std::shared_ptr<Body> body);
        after: double mass(const Body &body);
unless: The time is the destruction of the objects themselves.
verify: Profile again; `_M_release` should be gone.
tests:
  - fires: counts are released
    rows: [{ name: 'std::_Sp_counted_base<(__gnu_cxx::_Lock_policy)2>::_M_release()', share: 30 }]
  - silent: a loop that only has lines from the header
    rows: [{ loop: 'shared_ptr_base.h:701-1147', share: 30 }]
