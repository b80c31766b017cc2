id: small-io
title: Files are written or read in very small pieces
limit: small reads or writes
thresholds:
  min_share: 30
  min_stream_share: 12   # in routines that move one byte at a time
  max_moving_part: 0.5   # of the time in file operations that moves data
  sure_moving_part: 0.2  # the same, for a high confidence
let:
  # Large transfers spend their time moving bytes and getting pages; small ones on the way there.
  moving_share: (rows where name matches 'copy|rep_movs|clear_page|post_alloc|memmove').share
  stream_bytes: rows where family == 'stream-bytes'
  is_bytewise: stream_bytes.share >= min_stream_share
  is_synchronized: (stream_bytes where name matches 'stdio_sync_filebuf').count > 0
  flushes: share_under('(?i)flush|endl|fsync') * 2 > share or main_callers.source matches '(?i)flush|endl|fsync'
  reopens: share_under('(open|close)(at2?|64)?(_nocancel)?\b') * 4 > share or main_callers.source matches '(?i)(open|close) *\('
select: family('io', 'stream-bytes')
# A call for each byte also slows the loop that makes it.
when: (share >= min_share or is_bytewise) and moving_share < max_moving_part * share
estimate: true
confidence: { high: moving_share < sure_moving_part * share, medium: true }
explains: [serial-section, unsampled-time]
locate:
  - main_callers
  - { at: 'top(own_code where is_bytewise, 5)', lines: '\b(f?(get|put)c|(get|put)char)\b|\.(get|put|peek|read) *\(|\bcin\b', candidate: true }
  - { at: 'top(own_code, 5)', lines: '(?i)\bf?flush\b|std::endl|\bfsync\b', candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ share | percent }} of the time goes to file operations, and only {{ moving_share | percent }} to moving their data.'
why: >-
  [[{{ is_bytewise }}Each call on a stream checks its state, and in C its lock, for as little as one byte.]]
  [[{{ not is_bytewise }}Every system call has a fixed cost of about a microsecond or more. Flushing, opening or writing unbuffered for each record pays it every time, however fast the disk is.]]
max_steps: 3
advice:
  - when: is_synchronized
    text: Call `std::ios::sync_with_stdio(false)` before the first read. Until then, `std::cin` fetches each byte from C's `stdin`.
    changes_results: only if the program also uses C's `stdin` or `stdout`
  - when: is_bytewise
    text: Read or write a block of 64 kB in each call, and loop over its bytes.
    changes_results: false
    example:
      c:
        before: while ((c = fgetc(in)) != EOF) use(c);
        after: |
          for (size_t n; (n = fread(block, 1, sizeof block, in)) > 0;)
            for (size_t i = 0; i < n; i++) use(block[i]);
      cpp:
        before: while (in.get(c)) use(c);
        after: |
          while (std::streamsize n = in.read(block, sizeof block).gcount())
            for (std::streamsize i = 0; i < n; i++) use(block[i]);
  - when: is_bytewise and not is_synchronized and stream_bytes.name matches '(get|put)c'
    text: Or, if only one thread uses the stream, call `getc_unlocked` and `putc_unlocked`, which are inlined.
    changes_results: false
  - when: not is_bytewise and reopens
    text: Open the file once, and keep it open between records.
    changes_results: false
  - when: not is_bytewise and flushes
    text: >-
      Do not flush after each record, so that the stream's buffer can collect them.[[{{ main_callers.source matches 'endl' }} Write `'\n'` in place of
      `std::endl`, which flushes.]]
    changes_results: false
  - except: is_bytewise or reopens or flushes
    text: >-
      Move whole arrays, or at least 64 kB, in each call.[[{{ not known(flushes) }} Open the file once, and do not flush after each record.]]
    changes_results: false
unless: Each record must survive a crash, or another program reads it at once. Then flush every few thousand records or seconds.
verify: '{{ if(is_bytewise, ''Profile again; the stream functions should be gone.'', ''`strace -c` should count far fewer calls.'') | plain }}'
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
  - fires: a call for each byte in C
    rows: [{ name: _IO_getc, module: libc.so.6, share: 13 }]
    says: getc_unlocked
    never_says: flush after
  - silent: a few such calls
    rows: [{ name: 'std::istream::sentry::sentry', module: libstdc++.so.6, share: 11 }]
  - fires: lines from a synchronized cin
    rows:
      - { name: _IO_getc, module: libc.so.6, share: 26 }
      - { name: '__gnu_cxx::stdio_sync_filebuf<char, std::char_traits<char> >::uflow', module: libstdc++.so.6, share: 8 }
    says: sync_with_stdio
  - fires: a stream that is flushed
    rows: [{ name: vfs_write, module: kernel, share: 55, stack: [fflush in libc.so.6, 'trace at output.c:12'] }]
    says: Do not flush
    never_says: Open the file
  - fires: a file that is opened for each record
    rows: [{ name: do_sys_openat2, module: kernel, share: 55, stack: [fopen in libc.so.6, 'trace at output.c:12'] }]
    says: keep it open
    never_says: not flush
  - fires: a caller whose name only holds the word
    rows: [{ name: vfs_write, module: kernel, share: 55, stack: [write in libc.so.6, 'log_close_pairs at output.c:12'] }]
    never_says: keep it open
