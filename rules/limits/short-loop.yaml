id: short-loop
title: A hot loop runs only a few times at a time
limit: few iterations
area: loops
thresholds:
  min_share: 25
  min_loop_share: 10
  max_trips: 4          # iterations in one run of the loop
  max_instructions: 24  # in one iteration
  removable: 0.2
select: loops where own and self_share >= min_loop_share and innermost and parent.is_loop and trip_count <= max_trips
except:
  Each iteration does much work: instructions > max_instructions or calls > 0
  It is vectorized, so each iteration is several of the source's: vectorization_ratio >= 50
  It is a chunk that OpenMP hands out: parent.callees matches '_next'
  It may be waiting for memory: random_bytes > last_cache_bytes or footprint_bytes > last_cache_bytes
when: share >= min_share
gain: share * removable
severity: low
explains: [vectorization]
columns: [trip_count, instructions]
locate: [rows, { at: rows.hottest.parent, also: true }]
seen: '{{ share | percent }} of the time is spent in {{ rows }}, whose machine code repeats at most {{ hottest.trip_count }} times before it starts anew.'
why: Setting such a loop up and leaving it costs about as much as its work, and it cannot fill a vector.
max_steps: 3
advice:
  - when: is_simd
    text: This `omp simd` loop runs only to {{ loop_bound }}. Raise that to 16 or more, so that it fills several vectors.
    changes_results: false
  - except: loop_bound matches '^[0-9]+$'
    text: >-
      If [[{{ loop_bound }}]][[{{ not known(loop_bound) }}the count]] is always the same, make it a compile-time constant, so that the compiler unrolls the loop and can
      vectorize the one around it.
    changes_results: false
  - when: known(independent_counter) or not known(loop_line)
    text: >-
      {{ parent.race_check | plain }}Make the long loop[[ over {{ independent_counter }}]] the innermost, and swap the indices of the arrays to match.
    changes_results: only if a floating-point sum is reordered
  - when: known(loop_line) and not known(independent_counter)
    text: Write its few iterations out as statements.
    changes_results: false
unless: Production inputs make this loop longer.
verify: Compare the seconds of the loop around it.
tests:
  - fires: four components
    rows:
      - { loop: 'a.c:1-9', share: 95 }
      - { loop: 'a.c:2-3', nested: true, share: 60, trip_count: 4, instructions: 20, vectorization_ratio: 0 }
    says: at most 4 times
    gain: 12
    explains: [loop-not-vectorized]
  - fires: two loops that are just enough
    rows:
      - { loop: 'a.c:1-9', share: 45 }
      - { loop: 'a.c:2-3', nested: true, share: 15, trip_count: 4, instructions: 20, vectorization_ratio: 0 }
      - { loop: 'b.c:1-9', share: 45 }
      - { loop: 'b.c:2-3', nested: true, share: 11, trip_count: 4, instructions: 20, vectorization_ratio: 0 }
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-9', share: 45 }
      - { loop: 'a.c:2-3', nested: true, share: 24, trip_count: 4, instructions: 20, vectorization_ratio: 0 }
      - { loop: 'b.c:1-9', share: 45 }
      - { loop: 'b.c:2-3', nested: true, share: 9, trip_count: 4, instructions: 20, vectorization_ratio: 0 }
  - silent: a few more iterations
    rows:
      - { loop: 'a.c:1-9', share: 95 }
      - { loop: 'a.c:2-3', nested: true, share: 60, trip_count: 6, instructions: 20, vectorization_ratio: 0 }
  - silent: a long body
    rows:
      - { loop: 'a.c:1-9', share: 95 }
      - { loop: 'a.c:2-3', nested: true, share: 60, trip_count: 4, instructions: 30, vectorization_ratio: 0 }
  - silent: the rows of a large sparse matrix
    rows:
      - { loop: 'a.c:1-9', share: 95 }
      - { loop: 'a.c:2-3', nested: true, share: 60, trip_count: 3, instructions: 20, vectorization_ratio: 0, footprint_bytes: 150e6 }
