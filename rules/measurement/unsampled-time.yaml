id: unsampled-time
title: Most of the wall time is not in the profile
kind: measurement
thresholds: { min_missing: 55, min_seconds: 1 }
let:
  lacks_kernel: not run.has_kernel_samples ?? false
applies: not run.is_one_thread and known(run.wall_seconds)
cost: 100 - 100 * run.profiled_seconds / run.wall_seconds
cost_seconds: run.wall_seconds - run.profiled_seconds
# Threads that follow one another are each short, but together they fill the run.
when: run.wall_seconds >= min_seconds and cost >= min_missing and (run.cpu_seconds ?? 0) <= run.wall_seconds / 2
gain: cost / 3
severity: { medium: lacks_kernel or cost >= 80 }
confidence: medium
explains: [serial-section, poor-scaling]
covers: functions
seen: Of {{ run.wall_seconds | seconds }}, even the busiest thread has samples for only {{ run.profiled_seconds | seconds }}.
why: >-
  A CPU profile does not see a program that sleeps, waits for files or has lost its core[[{{ lacks_kernel }}, and this one does not see the
  kernel either, where page faults and file operations are paid for]]. The shares on this page are of the sampled part alone.
advice:
  - text: Run the program under `time`. A large `sys` means work in the kernel; little `user` and `sys` means waiting.
  - when: lacks_kernel
    text: Record again with kernel samples, as root or with `kernel.perf_event_paranoid` at 1 or less.
  - when: not lacks_kernel
    text: If it waits, `strace -c -w -f` shows in which system calls. If other work took its core, record again on an idle one.
unless: The program is meant to wait.
verify: In the new profile, the sampled time should be close to the wall time.
tests:
  - fires: a profile without the kernel
    run: { wall_seconds: 2.3, profiled_seconds: 0.5, cpu_seconds: 0.5, has_kernel_samples: false }
    rows: [{ name: calibrate, share: 100 }]
    says: perf_event_paranoid
  - silent: a busy thread
    run: { wall_seconds: 2.3, profiled_seconds: 2.2 }
    rows: [{ name: calibrate, share: 100 }]
