id: wrong-process-profiled
title: The launcher was profiled in place of the program
kind: measurement
when: run.program matches '^(mpirun|mpiexec|orterun|prterun|srun|aprun|jsrun|hydra_pmi_proxy|numactl|taskset|env|time|sh|bash|dash)([.].*)?$'
severity: high
explains: [code, build, missing-debug-info]
covers: functions
spoils_comparison: true
spoils_verdict: true
evidence: top(functions, 3)
seen: The profiler took {{ run.program }} for the program, so it did not analyse the program's own functions and loops.
why: A launcher or script only starts the real program. This profile says little about the code.
advice:
  - when: run.profiler == 'maqao'
    text: 'Give the launcher as an option and the program after `--`: `maqao oneview -R1 --mpi-command="mpirun -n 8" -- ./app`.'
  - except: run.profiler == 'maqao'
    text: Record where the program runs. If the launcher starts it on other nodes or through a daemon, put `perf-advisor record -o job --` between the launcher and the program.
verify: The new profile should list the program's own functions.
tests:
  - fires: mpirun as the executable
    run: { program: mpirun, profiler: maqao }
    rows: [{ name: unknown_function, module: app, share: 73 }]
    says: --mpi-command
  - silent: a program with a similar name
    run: { program: shallow_water }
    rows: [{ name: step, share: 99 }]
  - fires: the launcher's own costs mean nothing
    run: { program: mpirun }
    rows: [{ name: malloc, module: libc.so.6, share: 60 }]
    explains: [allocation-churn]
