id: allocation-churn
title: Memory is allocated and freed in a hot loop
thresholds: { min_share: 10, medium_share: 15, high_share: 30 }
let:
  growth: family('container-growth')
# Growing many small vectors is one way to churn.
select: family('allocation') + (growth where family('allocation').share >= growth.share / 2)
when: share >= min_share
estimate: true
severity: { high: share >= high_share, medium: share >= medium_share }
explains: [container-growth, serial-section, vectorization, poor-scaling]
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
  - fires: just enough
    rows: [{ name: malloc, module: libc.so.6, share: 11 }]
    severity: low
  - silent: a little less
    rows: [{ name: malloc, module: libc.so.6, share: 9 }]
  - fires: a medium share
    rows: [{ name: malloc, module: libc.so.6, share: 16 }]
    severity: medium
  - fires: a high share
    rows: [{ name: malloc, module: libc.so.6, share: 31 }]
    severity: high
  - fires: growing vectors are what allocates
    rows:
      - { name: malloc, module: libc.so.6, share: 30 }
      - { name: 'std::vector<int>::_M_default_append(unsigned long)', share: 20 }
    explains: [container-growth]
  - fires: the program also sleeps, which no fix shortens
    run: { wall_seconds: 4, profiled_seconds: 2, cpu_seconds: 2 }
    rows: [{ name: malloc, module: libc.so.6, share: 80 }]
    gain: 40
  - fires: one of two threads sleeps through a serial part
    run: { wall_seconds: 7, cpu_seconds: 10 }
    rows:
      - { name: setup, per_thread: [40, 0] }
      - { name: malloc, module: libc.so.6, per_thread: [15, 15] }
      - { name: step._omp_fn.0, per_thread: [15, 15] }
    gain: 21
