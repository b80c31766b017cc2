id: unnamed-time
title: The profile does not show which code ran
verdict: unusable
thresholds: { max_share: 50 }
let:
  min_part: 5
  in_kernel: rows where module == 'kernel'
  in_lost_files: rows where lost_binary_share > 0
  in_stripped_files: rows where not known(lost_binary_share) and not (module in ['', 'kernel'])
  in_libraries: in_stripped_files where not own
  in_program: in_stripped_files where own
  in_no_file: rows where module == ''
# In a library with one job, such as an OpenMP runtime, the file's name says enough.
select: functions where not has_name and family in ['', 'kernel', 'system']
except:
  Most of the run is known to be blocked: ledger.blocked > max_share
when: share > max_share
severity: high
spoils_comparison: true
locate: []
seen: '{{ share | percent }} of the time has no function names[[{{ module != "" }}, the largest part in {{ module }}]].'
advice:
  - when: in_lost_files.share >= min_part
    text: The recorded build of {{ in_lost_files.module }} is not at hand. Record again, or put that build beside the recording.
  - when: in_program.share >= min_part
    text: Keep the symbols of {{ in_program.module }}. Build it with `-g`, do not strip it, and leave it in place until the profile has been read.
  - when: in_libraries.share >= min_part
    text: Install the debug symbols of {{ in_libraries.module }}, or the same build of it with symbols, and read the recording again.
  - when: in_kernel.share >= min_part
    text: To name the kernel's functions, record and advise as root, or with `kernel.kptr_restrict` at 0.
  - when: in_no_file.share >= min_part
    text: Give `perf.data` itself, with the program and its libraries still in place, or use `perf-advisor run -- COMMAND`.
tests:
  - fires: addresses in a library and in the kernel
    rows:
      - { name: unknown_function, module: libfoo.so, share: 35 }
      - { name: unknown_function, module: kernel, share: 20 }
      - { name: main, share: 45 }
    says: 55.0% of the time has no function names
    never_says: '`-g`'
  - silent: just under half
    rows: [{ name: unknown_function, module: libfoo.so, share: 45 }, { name: main, share: 55 }]
  - silent: an OpenMP runtime without symbols
    rows: [{ name: unknown_function, module: libgomp.so.1, share: 80 }, { name: main, share: 20 }]
  - silent: the few samples of a program that sleeps
    run: { wall_seconds: 1.2, profiled_seconds: 0.002, cpu_seconds: 0.002, blocked_seconds: 1.19 }
    rows: [{ name: unknown_function, module: kernel, per_thread: [100] }]
