id: unoptimized-build
title: The hot code was built without optimization
kind: build
thresholds:
  min_share: 20
  min_stack_ratio: 45    # percent of instructions that use the stack, where the flags are unknown
  min_accessor_share: 2  # in small C++ functions that any optimization inlines
  dominant_share: 40     # from here on it accounts for the findings on all other code
  removable: 0.7
let:
  min_function_share: 0.1
  # Unknown flags are not bad flags. Without them, only the code itself can tell.
  looks_unoptimized: >-
    family('cpp-accessors').share >= min_accessor_share
    or (nest where self_share >= 1).stack_access_ratio >= min_stack_ratio and (nest where self_share >= 1).vectorization_ratio == 0
select: (own_code + family('cpp-accessors', 'cpp-library', 'cpp-random')) where share >= min_function_share and ((optimization_level == 0) ?? looks_unoptimized)
when: share >= min_share
gain: share * removable
severity: high
confidence: { high: known(optimization_level), medium: true }
# Uneven or serial work stays after a rebuild. What single lines cost does not.
explains:
  [loops, vectorization, allocation-churn, array-temporary, atomic-contention, complex-arithmetic, container-growth, integer-division,
   memory-copy, random-numbers, reference-counting, scalar-math-calls]
covers: functions where rows.share >= dominant_share
locate: [hot_code]
seen: >-
  Code with {{ share | percent }} of the time {{ if(known(optimization_level), 'was built at `-O0`, which is the default when no level is given',
  'looks unoptimized: it calls tiny library functions or keeps its variables in memory') | plain }}.
why: Every variable lives in memory and nothing is inlined, so the program is several times slower, and its profile points at the wrong places.
advice:
  - when: known(flag('optimize'))
    text: >-
      Rebuild with {{ flag('optimize') }}, and change no source code before you have profiled that build. With CMake, set
      `-DCMAKE_BUILD_TYPE=RelWithDebInfo`; an empty build type passes no level.
    experiment: { flags: [optimize] }
    changes_results: in the last bits, through fused multiply-add or Intel's default fast math, and with undefined behaviour
  - except: known(flag('optimize'))
    text: >-
      Check that the build turns the compiler's optimization on, and change no source code before you have profiled such a build. With
      CMake, set `-DCMAKE_BUILD_TYPE=RelWithDebInfo`; an empty build type passes no level.
    changes_results: in the last bits, through fused multiply-add or Intel's default fast math, and with undefined behaviour
unless: You meant to profile a debug build.
verify: Profile the new build.
tests:
  - fires: no level among the recorded flags
    rows: [{ name: kick, share: 80, build: GNU C++17 12.2.0 -mtune=generic -march=x86-64 -g }]
    says: Rebuild with `-O2`
  - fires: iterators that were not inlined
    rows:
      - { name: kick, share: 70 }
      - { name: '__gnu_cxx::__normal_iterator<Body*, std::vector<Body> >::operator++()', share: 6 }
  - silent: an optimized build
    rows: [{ name: kick, share: 80, build: GNU C++17 12.2.0 -g -O2 }]
  - not_checked: the flags were not recorded
    rows: [{ name: kick, share: 80, build: Intel(R) oneAPI DPC++/C++ Compiler 2025.3 }]
  - fires: just enough, which does not account for other costs
    rows:
      - { name: kick, share: 21, build: GNU C17 12.2.0 -O0 }
      - { name: memcpy, module: libc.so.6, share: 30 }
    gain: 15
    leaves: [memory-copy]
  - silent: a little less
    rows: [{ name: kick, share: 19, build: GNU C17 12.2.0 -O0 }]
  - fires: so much that other costs mean nothing
    rows:
      - { name: kick, share: 41, build: GNU C17 12.2.0 -O0 }
      - { name: memcpy, module: libc.so.6, share: 30 }
    explains: [memory-copy]
  - fires: variables that live on the stack
    rows: [{ loop: 'a.c:1-3', share: 80, vectorization_ratio: 0, stack_access_ratio: 46 }]
  - fires: a few accessors that were not inlined
    rows:
      - { loop: 'a.c:1-3', share: 80, vectorization_ratio: 0, stack_access_ratio: 10 }
      - { name: 'std::vector<int>::size()', share: 2.5 }
  - silent: some spills, and a rare accessor
    rows:
      - { loop: 'a.c:1-3', share: 80, vectorization_ratio: 0, stack_access_ratio: 44 }
      - { name: 'std::vector<int>::size()', share: 1.5, build: GNU C++17 12.2.0 -O2 }
  - fires: the generator is slow because it is not optimized
    rows:
      - { name: walk, share: 30, build: GNU C++17 12.2.0 -O0 }
      - { name: 'std::mersenne_twister_engine<unsigned long, 32ul>::_M_gen_rand()', share: 60, build: GNU C++17 12.2.0 -O0 }
    explains: [random-numbers]
