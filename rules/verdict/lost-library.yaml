id: lost-library
title: The recorded build of a busy library is not at hand
verdict: unusable
thresholds: { min_share: 20 }
# In a library with one job, such as an OpenMP runtime, the file's name says enough.
select: functions where lost_binary_share > 0 and family == ''
when: share >= min_share
# The rest of the run can still show a serious fault.
severity: low
locate: []
seen: '{{ share | percent }} of the time is in {{ module }}, which was rebuilt after the recording, is missing or cannot be read.'
advice:
  - text: Record again with `perf-advisor run -- COMMAND`, or put a copy of the recorded build beside the recording.
tests:
  - fires: a library that was rebuilt
    rows: [{ name: unknown_function, module: libflux.so, share: 25, lost_binary_share: 25 }, { name: main, share: 75, lost_binary_share: 0 }]
    says: 25.0% of the time is in `libflux.so`
  - silent: one with little time
    rows: [{ name: unknown_function, module: libflux.so, share: 15, lost_binary_share: 15 }, { name: main, share: 85, lost_binary_share: 0 }]
  - silent: an OpenMP runtime
    rows: [{ name: unknown_function, module: libgomp.so.1, share: 40, lost_binary_share: 40 }, { name: main, share: 60, lost_binary_share: 0 }]
