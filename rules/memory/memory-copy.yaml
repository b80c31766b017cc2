id: memory-copy
title: Much of the time goes to copying or filling memory
thresholds: { min_share: 15, medium_share: 20, high_share: 35 }
let:
  is_fill: name matches 'memset|mzero'
select: family('memory-copy')
when: share >= min_share
estimate: true
severity: { high: share >= high_share, medium: share >= medium_share }
explains: [serial-section]
locate:
  - main_callers
  - { at: hot_code, lines: 'memcpy|memmove|memset|std::copy|std::fill', candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: These routines are as fast as memory allows, so the only gain is to move less. Assignments, arguments passed by value and simple loops all end up in them.
advice:
  - when: not is_fill
    text: Swap buffers instead of copying one into the other, and pass large objects by reference.
    changes_results: false
    example:
      c:
        before: memcpy(old, new, n * sizeof *old);
        after: double *spare = old; old = new; new = spare;
      cpp:
        before: |
          double norm(std::vector<double> v);
          previous = current;
        after: |
          double norm(const std::vector<double> &v);
          std::swap(previous, current);
      fortran:
        before: old = new
        after: |
          call move_alloc(old, spare)
          call move_alloc(new, old)
          call move_alloc(spare, new)
  - when: not is_fill
    text: If an array is shifted to drop or insert an element, keep a start index or a ring buffer instead.
    changes_results: false
  - when: is_fill
    text: Do not clear what is overwritten anyway, and clear only the entries that were used.
    changes_results: false
unless: Moving the data is the program's job. After a swap, the other buffer holds old values, including at its boundaries.
verify: Profile again; the share of these routines should fall.
tests:
  - fires: copies
    rows: [{ name: __memmove_avx_unaligned_erms, module: libc.so.6, share: 45 }]
    says: Swap buffers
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
