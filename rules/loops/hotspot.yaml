id: hotspot
title: One piece of code dominates the run
kind: fallback
thresholds: { min_share: 40 }
let:
  vectorized_ratio: 50
  many_paths: 4
  # With more, a run on one thread takes too long to ask for.
  few_threads: 16
  inner: if(children.count > 0, nest where innermost, rows).hottest
  is_vectorized: inner.vectorization_ratio >= vectorized_ratio
  has_short_inner_loop: is_loop and children.count > 0 and self_share * 3 >= share
# The deepest loop, or the function, that holds the time, unless much of it is spent just around that loop.
select: (loops + functions) where share >= min_share and own and (has_short_inner_loop or children.hottest.share < min_share)
except:
  It is a short inner loop, so the loop around it is reported instead: parent.has_short_inner_loop
each: true
severity: low
confidence: medium
evidence: nest
columns: [self_share, vectorization_ratio, vector_length_use]
locate:
  - { at: rows where not known(inner.atomics), omp: atomic, candidate: true }
  - rows
seen: >-
  {{ rows }} takes {{ share | percent }} of the time, and no rule found a serious fault in it.
  [[{{ has_short_inner_loop and not known(inner.trip_count) }}{{ self_share | percent }} of the run is in this loop's own body, outside its inner loop, which suggests that the
  inner loop is very short.]]
why: Whatever else is changed, the run cannot get much faster unless this code does.
max_steps: 3
advice:
  - when: has_short_inner_loop and not known(inner.trip_count)
    text: Check the inner loop's trip count. If it is only a few, reorder the nest or the data so that the longest contiguous loop is innermost.
    changes_results: only if a floating-point sum is reordered
  - when: 2 * inner.atomic_share > inner.share
    text: Most of its time goes to atomic updates, which are slow even where threads do not compete. Add up in a local variable, and update once after the loop.
    changes_results: other threads see the total later
  - when: not known(inner.atomics) and omp has 'atomic'
    text: It holds `omp atomic` updates, whose cost this report cannot show. Suspect them first.
  - when: inner.stride_indirect > 0 and not known(inner.random_share) or inner.gathers > 0
    text: It reads through indices or pointers[[, as in {{ inner.indirect_access }}]]. Sort or renumber the data so that neighbouring iterations touch neighbouring memory.
    changes_results: only if a floating-point sum is reordered
  - when: inner.transposed_streams > 0
    except: inner.swap_safety == 'unsafe'
    text: >-
      Some of its accesses jump by a whole row in each iteration[[, such as {{ inner.strided_access }}]]. If no iteration depends on another, try swapping
      the loops, or working in blocks.
    changes_results: only if a floating-point sum is reordered
  - when: inner.dependence_cause == 'exit' and not inner.has_other_dependence and inner.stores == 0 and known(inner.exit_test)
    except: is_vectorized
    text: >-
      It searches one element at a time. If the elements after a match are safe to read, count the matches of {{ inner.exit_test }} in a block of 64,
      which can be vectorized, and search only a block that has one.
    changes_results: false
  - when: inner.calls > 0
    text: It calls functions[[ such as {{ inner.other_call ?? inner.math_call }}]], which keeps it scalar. Inline them, or move the calls out of the loop.
    changes_results: false
  - when: inner.paths > many_paths
    text: >-
      It has {{ inner.paths }} paths through its body.[[ Move the test {{ inner.invariant_test }}, which does not change, out of the loop.]] Handle the rare
      cases in a loop of their own.
    changes_results: false
  - when: is_vectorized
    text: It is vectorized already. What is left is to move less data, by blocking or fusing loops, or to find a better algorithm.
  - when: not known(inner.vectorization_ratio)
    text: >-
      To see what limits it, give {{ if(run.profiler == 'maqao', 'the whole experiment directory', '`perf.data` itself, with the program in place') | plain }}.
  - when: is_threaded and run.count == 1 and run.threads <= few_threads and not known(inner.false_sharing_share)
    except: is_vectorized
    text: Record it once more on one thread, and give that report first. This report cannot show false sharing, but such a comparison can.
verify: Compare the seconds, not the share, after each change.
tests:
  - fires: an outer loop with half of the time in its own body
    rows:
      - { loop: 'scatter.cpp:82-97', share: 77 }
      - { loop: 'scatter.cpp:91-95', nested: true, share: 39 }
    at: scatter.cpp:82-97
    says: very short
  - fires: a file whose name begins like a standard header's
    rows: [{ loop: 'stl_reader.cpp:8-12', share: 80 }]
    at: stl_reader.cpp:8-12
  - silent: an even profile
    rows:
      - { name: advect, share: 35 }
      - { name: diffuse, share: 33 }
  - fires: atomic updates for which no thread competes
    rows: [{ loop: 'a.c:3-9', share: 90, atomic_share: 80 }]
    says: even where threads do not compete
  - fires: just enough
    rows: [{ name: advect, share: 41 }]
  - silent: a little less
    rows: [{ name: advect, share: 39 }]
