id: function-not-inlined
title: Small hot functions are called instead of inlined
area: loops
thresholds:
  min_share: 15
  max_instructions: 16  # in the function
  removable: 0.6
let:
  is_small: (instructions <= max_instructions and calls == 0) ?? (name matches '::([gs]et[A-Z_]|operator)' and known(loops))
  calls_through_pointer: callers.hottest.function.nest.indirect_calls > 0
select: own_code where share >= 1 and children.count == 0 and not outlined and is_small
except:
  It stores in threaded code, so false sharing may be what slows it: stores > 0 and is_threaded
when: share >= min_share
gain: share * removable
confidence: { high: known(instructions), medium: true }
columns: [instructions]
locate:
  - top(rows, 3)
  - { at: main_callers, also: true }
seen: '{{ share | percent }} of the time is spent in {{ rows }}, where each call does very little.'
why: The call costs as much as the work. It also keeps the calling loop from being vectorized, and its values from staying in registers.
max_steps: 3
advice:
  - when: calls_through_pointer
    text: It is called through a pointer. Choose the function once, outside the loop[[{{ not is_fortran }}, as with a template parameter]].
    changes_results: false
  - when: known(flag('lto'))
    except: callers.hottest.file == file
    text: >-
      {{ if(known(has_flag('lto')), 'Compile', 'Unless the build does so already, compile') | plain }} and link everything with {{ flag('lto') }},
      so that the compiler sees the body where it is called.
    changes_results: in the last bits, where inlining allows fused multiply-add
    experiment: { flags: [lto] }
  - text: >-
      {{ if(is_fortran, 'Move it into the module or file of its caller', 'Define it `inline`, in a header that its caller includes') | plain }}.
    changes_results: in the last bits, where inlining allows fused multiply-add
unless: Its time is a cache miss on the data it reads, which inlining only moves into the caller.
verify: Profile again; the function should be gone from the profile, and the wall time lower.
tests:
  - fires: a tiny function
    rows: [{ name: weight, share: 45, instructions: 5, calls: 0 }]
  - fires: a build that records no flags may have the flag already
    rows: [{ name: weight, share: 45, instructions: 5, calls: 0, build: clang version 18.1.3 }]
    says: Unless the build does so already, compile and link
  - silent: a function that does real work
    rows: [{ name: flux, share: 45, instructions: 150, calls: 0 }]
  - fires: just enough
    rows: [{ name: weight, share: 16, instructions: 15, calls: 0 }]
    gain: 10
  - silent: a little less
    rows: [{ name: weight, share: 14, instructions: 15, calls: 0 }]
  - silent: a slightly larger function
    rows: [{ name: weight, share: 45, instructions: 17, calls: 0 }]
