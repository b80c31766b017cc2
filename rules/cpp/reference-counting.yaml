id: reference-counting
title: Shared pointers are copied in a hot loop
limit: reference counts
thresholds: { min_share: 8 }
let:
  counting_share: if(own, share_inlined('^shared_ptr'), share)
applies: program_language in ['cpp', '']
select: family('reference-count')
also: hot_loops where atomics > 0 and counting_share >= min_share
cost: sum(rows, counting_share)
when: cost >= min_share
estimate: true
explains: [atomic-contention]
locate: [{ at: rows, sites: atomic }, main_callers, rows, { at: hot_code, lines: shared_ptr, candidate: true }, { at: hot_code, candidate: true }]
seen: '{{ cost | percent }} of the time goes to counting references, in {{ rows }}.'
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
    rows: [{ loop: 'shared_ptr_base.h:701-1147', share: 30, atomics: 0, calls: 0 }]
  - fires: just enough
    rows: [{ name: 'std::_Sp_counted_base<2>::_M_release()', share: 8.8 }]
  - silent: a little less
    rows: [{ name: 'std::_Sp_counted_base<2>::_M_release()', share: 7.2 }]
  - fires: the atomics are the counts
    rows:
      - { name: 'std::_Sp_counted_base<2>::_M_release()', share: 30 }
      - { name: mass, share: 60, atomic_share: 20 }
    explains: [atomic-contention]
