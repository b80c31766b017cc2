id: small-io
title: Files are written or read in very small pieces
thresholds: { min_share: 30, max_moving_part: 0.5, sure_moving_part: 0.2 }
let:
  # Large transfers spend their time moving bytes and getting pages; small ones on the way there.
  moving_share: (rows where name matches 'copy|rep_movs|clear_page|post_alloc|memmove').share
select: family('io')
when: share >= min_share and moving_share < max_moving_part * share
estimate: true
confidence: { high: moving_share < sure_moving_part * share, medium: true }
explains: [serial-section, unsampled-time]
locate:
  - main_callers
  - { at: 'top(own_code, 5)', lines: '(?i)\bf?flush\b|std::endl|\bfsync\b', candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time goes to file operations, and only {{ moving_share | percent }} to moving their data.'
why: Every system call has a fixed cost of about a microsecond or more. Flushing, opening or writing unbuffered for each record pays it every time, however fast the disk is.
advice:
  - text: Open the file once, do not flush after each record, and let a buffer collect the records.
    changes_results: false
    example:
      c:
        before: |
          fwrite(record, sizeof record, 1, out);
          fflush(out);
        after: fwrite(record, sizeof record, 1, out);
      cpp:
        before: out << value << std::endl;
        after: out << value << '\n';
      fortran:
        before: |
          write(unit) record
          flush(unit)
        after: write(unit) record
  - text: Where the code calls `read` or `write` directly, move whole arrays, or at least 64 kB, in each call.
    changes_results: false
unless: Each record must survive a crash, or another program reads it at once. Then flush every few thousand records or seconds.
verify: '`strace -c` should count far fewer calls.'
tests:
  - fires: a flush for each record
    rows:
      - { name: do_syscall_64, module: kernel, share: 30, stack: [__GI___libc_write in libc.so.6, 'trace at output.c:12'] }
      - { name: ext4_da_write_begin, module: kernel, share: 25 }
    at: output.c:12
  - silent: large writes
    rows:
      - { name: copy_page_from_iter_atomic, module: kernel, share: 30 }
      - { name: ext4_da_write_begin, module: kernel, share: 5 }
  - fires: just enough
    rows:
      - { name: vfs_write, module: kernel, share: 26 }
      - { name: copy_page_from_iter_atomic, module: kernel, share: 5 }
    confidence: high
  - silent: a little less
    rows: [{ name: vfs_write, module: kernel, share: 29 }]
  - fires: a third of the time moves data
    rows:
      - { name: vfs_write, module: kernel, share: 40 }
      - { name: copy_page_from_iter_atomic, module: kernel, share: 20 }
    confidence: medium
  - fires: in the serial part of a threaded program
    run: { wall_seconds: 2 }
    rows:
      - { name: fwrite, module: libc.so.6, per_thread: [40, 0] }
      - { name: step._omp_fn.0, per_thread: [10, 10] }
      - { name: unknown_function, module: libgomp.so.1, per_thread: [0, 40] }
    explains: [serial-section]
