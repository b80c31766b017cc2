id: container-growth
title: Large vectors are grown again and again
limit: growing vectors
thresholds: { min_share: 10 }
applies: program_language != 'fortran'
select: family('container-growth')
when: share >= min_share
estimate: true
locate:
  - main_callers
  - { at: hot_code, lines: 'push_back|emplace_back|resize|reserve|insert', candidate: true }
seen: '{{ share | percent }} of the time is spent in and beneath {{ rows }}.'
why: A vector that outgrows its storage allocates a larger block and copies everything into it.
advice:
  - text: >-
      Keep the vector outside the loop and `clear()` it, which keeps its storage.{{ sharing_caution | plain }} Or
      `reserve` the final size once; reserving one more each time is quadratic.
    changes_results: false
unless: The time is the zero fill of `resize`, which only reusing the vector avoids.
verify: Profile again; these routines should be gone.
tests:
  - fires: push_back into fresh vectors
    rows: [{ name: 'void std::vector<int, std::allocator<int> >::_M_realloc_insert<int const&>(int const&)', share: 25 }]
  - silent: growth at start-up
    rows: [{ name: 'std::vector<int, std::allocator<int> >::_M_default_append(unsigned long)', share: 1 }]
  - fires: just enough
    rows: [{ name: 'std::vector<int>::_M_default_append(unsigned long)', share: 11 }]
  - silent: a little less
    rows: [{ name: 'std::vector<int>::_M_default_append(unsigned long)', share: 9 }]
