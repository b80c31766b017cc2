id: missing-debug-info
title: The program has no line information
kind: measurement
thresholds: { min_share: 20 }
let:
  min_function_share: 0.5
  unnamed_share: (rows where name == 'unknown_function').share
applies: run.shows_source_lines
select: own_code where share >= min_function_share and (nest where has_lines).count == 0
except:
  Its binary is missing or was rebuilt: lost_binary_share > 0
when: share >= min_share and share >= own_code.share - share
gain: 0
severity: { medium: unnamed_share >= min_share }
locate: []
seen: Code with {{ share | percent }} of the time has no source lines[[{{ unnamed_share >= 1 }}, and {{ unnamed_share | percent }} has no function names either]].
why: Without debug information, findings can name functions at best, and the compiler's flags are unknown.
advice:
  - text: >-
      Build with debug information[[, by adding {{ flag('debug-info') }} to the flags you already use]], and do not strip the program. Keep
      the optimization level, so that the code stays as fast.[[{{ toolchain == 'intel' }} If the build names no level, add
      the default one, since this compiler stops optimizing when it is only asked for debug information.]]
    changes_results: false
verify: Profile again; findings should link to lines.
tests:
  - fires: no lines in a report that would show them
    run: { shows_source_lines: true }
    rows: [{ name: move, share: 99 }, { loop: unknown, share: 99 }]
  - silent: a form of report that never has lines
    rows: [{ name: move, share: 99 }]
  - silent: a program that was not found may well have lines
    run: { shows_source_lines: true }
    rows: [{ name: unknown_function, share: 99, lost_binary_share: 99 }]
  - fires: just enough
    run: { shows_source_lines: true }
    rows: [{ name: move, share: 21 }]
  - silent: a little less
    run: { shows_source_lines: true }
    rows: [{ name: move, share: 19 }]
  - fires: a compiler that would stop optimizing
    run: { shows_source_lines: true }
    rows: [{ name: solve, share: 90, build: Intel(R) oneAPI DPC++/C++ Compiler 2025.3.0 }]
    says: stops optimizing
