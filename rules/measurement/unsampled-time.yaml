id: unsampled-time
title: Most of the wall time is not in the profile
kind: measurement
thresholds:
  min_missing: 55     # percent of the wall time without samples
  medium_missing: 80  # the same, for a medium severity
  min_seconds: 1      # of wall time
  removable: 0.33
let:
  lacks_kernel: not run.has_kernel_samples
applies: not run.is_one_thread and known(run.wall_seconds)
except:
  Threads that follow one another fill the run together: run.cpu_seconds > run.wall_seconds / 2
  The missing time is known to be blocked: ledger.unsampled - ledger.blocked < min_missing
cost: ledger.unsampled
when: run.wall_seconds >= min_seconds and cost >= min_missing
gain: cost * removable
severity: { medium: lacks_kernel or cost >= medium_missing }
confidence: medium
explains: [serial-section, poor-scaling]
covers: functions
spoils_verdict: true
seen: >-
  Of {{ run.wall_seconds | seconds }}, even the busiest thread has samples for only {{ run.profiled_seconds | seconds }}.[[ The kernel
  worked for it for {{ run.hidden_kernel_seconds | seconds }}.]][[ It waited for a CPU for {{ run.preempted_percent | percent }} of its time,
  while other work used {{ run.other_work_percent | percent }} of its CPUs.]]
why: >-
  A CPU profile does not see a program that sleeps, waits for files or has lost its core[[{{ lacks_kernel }}, and this one does not see the
  kernel either, where page faults and file operations are paid for]]. The shares on this page are of the sampled part alone.
advice:
  - except: known(run.preempted_percent)
    text: Run the program under `time`. A large `sys` means work in the kernel; little `user` and `sys` means waiting.
  - when: lacks_kernel
    text: Record again with kernel samples, as root or with `kernel.perf_event_paranoid` at 1 or less.
  - except: lacks_kernel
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
  - fires: just enough
    run: { wall_seconds: 1.2, profiled_seconds: 0.5, cpu_seconds: 0.5 }
    rows: [{ name: solve, share: 100 }]
    severity: low
    gain: 19
  - silent: a little less
    run: { wall_seconds: 2, profiled_seconds: 0.95, cpu_seconds: 0.95 }
    rows: [{ name: solve, share: 100 }]
  - silent: the missing time is known to be blocked
    run: { wall_seconds: 2.3, profiled_seconds: 0.5, cpu_seconds: 0.5, blocked_seconds: 1.7 }
    rows: [{ name: solve, per_thread: [100] }]
  - silent: a short run
    run: { wall_seconds: 0.9, profiled_seconds: 0.1, cpu_seconds: 0.1 }
    rows: [{ name: solve, share: 100 }]
  - fires: more threads cannot shorten a sleep
    earlier:
      - { run: { wall_seconds: 10, profiled_seconds: 2, threads: 1 }, rows: [{ name: solve, share: 100 }] }
    run: { wall_seconds: 9.5, profiled_seconds: 1.5, cpu_seconds: 3, threads: 4 }
    rows: [{ name: solve, share: 100 }]
    severity: medium
    explains: [poor-scaling]
