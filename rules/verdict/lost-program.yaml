id: lost-program
title: The recorded build is not at hand
verdict: unusable
when: run.program_loss != ''
severity: high
seen: >-
  The program[[ {{ run.program }}]] {{ if(run.program_loss == 'rebuilt', 'was rebuilt after the recording',
  run.program_loss == 'missing', 'was not found', 'cannot be read') | plain }}, so its functions and lines are unknown.
advice:
  - when: run.program_loss == 'rebuilt'
    text: Record again with `perf-advisor run -- COMMAND`, or put a copy of the recorded build beside the recording.
  - when: run.program_loss == 'missing'
    text: Put the recorded build beside the recording, or advise on the machine where it was recorded.
  - when: run.program_loss == 'unreadable'
    text: Make the program readable, or put a readable copy beside the recording.
tests:
  - fires: a program that was rebuilt
    run: { program: app, program_loss: rebuilt }
    rows: [{ name: unknown_function, share: 10 }, { name: dgemm_kernel, module: libopenblas.so.0, share: 90 }]
    says: '`app` was rebuilt after the recording'
  - silent: a program without symbols
    rows: [{ name: unknown_function, share: 100 }]
