id: memory-copy
title: Much of the time goes to copying or filling memory
limit: copying
thresholds: { min_share: 15, medium_share: 20, high_share: 35 }
let:
  is_fill: name matches 'memset|mzero'
  shifts: main_callers.source matches '\b(erase|insert|memmove|rotate) *\('
  # A C++ line that neither names a copy nor assigns one variable to another copies an argument or a result.
  passes_by_value: >-
    main_callers.language == 'cpp' and not shifts
    and not (main_callers.source matches '(?m)memcpy|copy|assign|push_back|append|= *\*?[\w.>-]+(\[.*\])? *;')
select: family('memory-copy')
when: share >= min_share
estimate: true
severity: { high: share >= high_share, medium: share >= medium_share }
explains: [serial-section]
locate:
  - main_callers
  - { at: hot_code, lines: &calls 'memcpy|memmove|memset|std::copy|std::fill', candidate: true }
  - { at: sampled_code, lines: *calls, candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: These routines are as fast as memory allows, so the only gain is to move less. Assignments, arguments passed by value and simple loops all end up in them.
max_steps: 3
advice:
  - when: not is_fill and shifts
    text: If the line shifts an array to drop or insert an element, keep a start index or a ring buffer instead[[{{ main_callers.language == 'cpp' }}, or use a `std::deque`]].
    changes_results: false
  - when: not is_fill and own_code.language == 'cpp'
    except: not passes_by_value
    text: Pass large objects by `const` reference, and bind them with `const auto &`. By value, each call copies all of their elements.
    changes_results: false
  - when: not is_fill
    except: passes_by_value or main_callers.source matches '\b(erase|insert|rotate) *\('
    text: >-
      If the array that is copied from is overwritten next, swap the two buffers instead[[{{ is_fortran }}, with `move_alloc`]]. Otherwise copy only
      the part that has changed.
    changes_results: false
  - when: is_fill
    text: Do not clear what is overwritten anyway, and clear only the entries that were used.
    changes_results: false
unless: Moving the data is the program's job. After a swap, the other buffer holds old values, including at its boundaries.
verify: Profile again; the share of these routines should fall.
tests:
  - fires: copies
    rows: [{ name: __memmove_avx_unaligned_erms, module: libc.so.6, share: 45 }]
    says: swap the two buffers
  - silent: copies inside MPI
    rows: [{ name: __memmove_avx_unaligned_erms, module: libc.so.6, share: 45, stack: [mca_btl_vader_sendi in mca_btl_vader.so] }]
  - fires: just enough
    rows: [{ name: memcpy, module: libc.so.6, share: 16 }]
    severity: low
  - silent: a little less
    rows: [{ name: memcpy, module: libc.so.6, share: 14 }]
  - fires: a medium share
    rows: [{ name: memcpy, module: libc.so.6, share: 21 }]
    severity: medium
  - fires: a high share
    rows: [{ name: memcpy, module: libc.so.6, share: 36 }]
    severity: high
  - fires: in the serial part of a threaded program
    run: { wall_seconds: 2 }
    rows:
      - { name: memcpy, module: libc.so.6, per_thread: [40, 0] }
      - { name: step._omp_fn.0, per_thread: [10, 10] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 40] }
    explains: [serial-section]
  - fires: an argument by value
    rows: &from_line [{ name: memmove, module: libc.so.6, share: 45, stack: ['step at a.cpp:2'] }, { name: step, share: 55, lines: 'a.cpp:1-3' }]
    sources: { a.cpp: "void step() {\n  total += peak(levels, 3);\n}\n" }
    says: by `const` reference
    never_says: swap the two
  - fires: the first element is dropped
    rows: *from_line
    sources: { a.cpp: "void step() {\n  jobs.erase(jobs.begin());\n}\n" }
    says: ring buffer
    never_says: swap the two
  - fires: an assignment
    rows: *from_line
    sources: { a.cpp: "void step() {\n  previous = current;\n}\n" }
    says: swap the two
    never_says: reference
  - fires: a call tree names only the function
    rows: [{ name: memcpy, module: libc.so.6, share: 45, stack: ['step'] }]
    sources: { a.c: "void step() {\n  solve();\n  memcpy(old, new, n);\n}\n" }
    at: a.c:3
