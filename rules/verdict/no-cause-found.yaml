id: no-cause-found
title: No cause was found that has a sure fix, and nothing shows that the code is fast
verdict: unexplained
let:
  in_libraries: functions where not own and not is_waiting
  is_mostly_libraries: in_libraries.share > own_code.share
  has_instructions: known(hot_loops.vectorization_ratio)
when: functions.share > 0
advice:
  - when: run.profiler == 'maqao' and not known(run.cpu)
    text: Give the whole experiment directory. It has the instructions of the loops and each thread's time, which most rules need.
  - when: not has_instructions and not known(run.cpu) or not known(run.wall_seconds)
    except: run.profiler == 'maqao'
    text: '{{ perf_data_hint | plain }} That shows the loops, their instructions and each thread''s time, which most rules need.'
  - when: is_mostly_libraries and not known(in_libraries.callers)
    except: is_own_recording
    text: Most of the time is in libraries. To see which of your lines call them, record call stacks with `perf-advisor run -- COMMAND`.
  - when: is_mostly_libraries and known(in_libraries.callers)
    text: >-
      Count how often[[ {{ in_libraries.callers.hottest }}]] calls into the libraries, and on how much data. A profile shows where the time
      is, but not whether that work is needed, or whether another container or algorithm would do less.
  - when: has_instructions and not known(hot_loops.hottest.footprint_bytes)
    except: is_mostly_libraries
    text: >-
      Count the bytes and operations of one pass through {{ hot_loops.hottest }}, and compare its rate with the memory bandwidth and the peak
      of this machine. This report does not show whether it waits for memory.
  - when: is_threaded and run.count == 1
    text: Record it once more on one thread, and give that report first. Poor scaling shows only in such a comparison.
  - except: is_mostly_libraries
    text: Run it on an input twice as large. If the time grows faster than the work should, look at the algorithm before the code.
tests:
  - fires: a table of functions
    run: { profiler: perf }
    rows: [{ name: scan, share: 90 }]
    says: Give `perf.data` itself
  - fires: a library without stacks
    rows: [{ name: 'std::_Rb_tree_increment', module: libstdc++.so.6, share: 90 }]
    says: record call stacks
  - fires: a library with stacks
    rows: [{ name: 'std::_Rb_tree_increment', module: libstdc++.so.6, share: 90, stack: ['lookup at a.cpp:7'] }]
    says: Count how often `a.cpp:7` calls
  - silent: no time at all
    rows: [{ name: scan, share: 0 }]
