id: allocation-churn
title: Memory is allocated and freed in a hot loop
thresholds: { min_share: 10 }
let:
  growth: family('container-growth')
# Growing many small vectors is one way to churn.
select: family('allocation') + (growth where family('allocation').share >= growth.share / 2)
when: share >= min_share
estimate: true
severity: { high: share >= 30, medium: share >= 15 }
explains: [container-growth, serial-section, loop-not-vectorized, poor-scaling]
locate:
  # A closing brace only frees what was allocated above it.
  - top(callers where share * 20 >= rows.share and not ((source matches '\A\s*\}\s*\z') ?? false), 5)
  - { at: hot_code, lines: '(?i)malloc|calloc|\bnew\b|allocate *\(|make_shared|make_unique|vector<.*[;(]', candidate: true }
  - { at: hot_spots, candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: Each short-lived object costs a call into the allocator and another to free it, and the compiler cannot keep it in registers.
advice:
  - when: growth.share * 10 >= share
    text: Vectors are being grown from empty. Keep each one outside the loop and `clear()` it, which keeps its storage, or `reserve` its final size once.
    changes_results: false
  - text: Keep small objects of a fixed size on the stack. Allocate other buffers once, outside the loop, and reuse them.
    changes_results: false
    example:
      c:
        before: |
          for (int e = 0; e < n; e++) {
            double *w = malloc(4 * sizeof *w);
            shape(e, w);
            free(w);
          }
        after: |
          for (int e = 0; e < n; e++) {
            double w[4];
            shape(e, w);
          }
      cpp:
        before: std::vector<double> w(4);   // in each iteration
        after: std::array<double, 4> w{};
      fortran:
        before: |
          do e = 1, n
            allocate(w(m))
            call shape(e, w)
            deallocate(w)
          end do
        after: |
          allocate(w(m))
          do e = 1, n
            call shape(e, w)
          end do
  - when: own_code.is_fortran
    text: >-
      Fortran also allocates where the source does not say so: for automatic arrays, array-valued functions, temporaries, and assignments
      to an allocatable. Give small ones a fixed size.[[{{ toolchain == 'gcc' }} `-fstack-arrays` moves the first three to the stack, which large ones can overflow.]]
    changes_results: false
  - text: If the objects must stay, try another allocator, such as jemalloc or mimalloc. That wins much less.
    changes_results: false
unless: The program builds one large structure once.
verify: Profile again; `malloc` and `free` should be under a few percent.
tests:
  - fires: malloc and free, reached from one line
    rows:
      - { name: _int_free, module: libc.so.6, share: 20, stack: ['operator delete in libstdc++.so.6', 'deallocate at /usr/include/c++/12/bits/new_allocator.h:158', 'integrate at element.cpp:13'] }
      - { name: malloc, module: libc.so.6, share: 15 }
    at: element.cpp:13
  - silent: a function of the user's with a similar name
    rows: [{ name: free_energy, share: 60 }]
