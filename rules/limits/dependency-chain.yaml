id: dependency-chain
title: Each iteration of a hot loop waits for the one before
limit: a chain of results
area: loops
thresholds:
  min_share: 30
  min_loop_share: 10
  min_chain_multiple: 2    # the chain's cycles over those that all instructions need
  min_trips: 16            # shorter chains overlap with the loop's next run
  min_run_instructions: 400  # unless the run has more instructions than a core holds at once
  max_slowdown: 2.5        # the measured cycles over the chain's
  removable: 0.3
select: >-
  loops where own and self_share >= min_loop_share and innermost and recurrences > 0
  and chain_cycles >= min_chain_multiple * issue_cycles and chain_cycles > divider_cycles
except:
  It is short: trip_count < min_trips and trip_count * instructions < min_run_instructions
  Its source shows how to do without the chain: is_tie_removable
  It is far slower than the chain explains: measured_cycles > max_slowdown * chain_cycles
  It may be waiting for memory: unseen_share > self_share / 2 and not known(measured_cycles)
when: share >= min_share
gain: share * removable
severity: low
confidence: { high: known(measured_cycles), medium: true }
explains: [vectorization, hotspot]
columns: [chain_cycles, issue_cycles]
seen: >-
  {{ share | percent }} of the time is spent in {{ rows }}. The results that one iteration hands to the next take
  {{ hottest.chain_cycles }} cycles, while all its instructions could start in {{ hottest.issue_cycles }}.[[ Measured: {{ hottest.measured_cycles }}{{ clock_note | plain }}.]]
why: A core starts several instructions in each cycle, but only those whose inputs are ready. Here most of it stands idle.
max_steps: 3
advice:
  - when: hottest.pointer_chains > 0
    text: >-
      Each address comes from the load before it. If the same structure is walked for many keys, walk it once for several of them;
      otherwise keep the elements in an array.
    changes_results: false
  - when: hottest.fp_operations == 0 and hottest.stores == 0 and source matches "[=!]= *'"
    text: The loop looks for a character, one at a time. Let `memchr` find the next one, which takes many at once, and work the counts out from its position.
    changes_results: false
  - when: known(independent_counter)
    except: hottest.pointer_chains > 0
    text: >-
      {{ parent.race_check | plain }}The loop over {{ independent_counter }} around
      it has no such chain. Advance four or more values of {{ independent_counter }} in the same inner loop[[, each with its own {{ dependence_write }}]].
    changes_results: false
  - when: hottest.fp_operations == 0 and hottest.pointer_chains == 0
    except: not (source matches '%|(?i)mod *[(]|[+]=?[^;(]*[^<]<[^<]|>>')
    text: >-
      Take work out of the chain. The carry or remainder of a sum[[ such as {{ dependence_write }}]] can be applied once after the loop, if the sum is
      kept in a type so wide that it cannot overflow.
    changes_results: false
  - when: hottest.fp_operations > 1 and dependence_cause == 'recurrence' and known(dependence_distance)
    text: >-
      If several operations follow {{ dependence_read }} in line {{ dependence_read_line }}, regroup them so that it enters last. Work out sums, products and reciprocals of the other terms first,
      in brackets, since they need not wait for it.
    changes_results: in the last bits
  - except: known(independent_counter)
    text: If there are several independent sequences, such as columns, particles or streams, advance four or more of them in the same loop.
    changes_results: false
unless: There is only one sequence, and the recurrence is the algorithm. Then this loop is as fast as it can be.
verify: Compare the loop's seconds.
tests:
  - fires: a walk through a short list
    rows:
      - { name: find, share: 99, build: GNU C17 12.2.0 -march=x86-64 -O3 }
      - { loop: 'a.c:1-3', share: 99, recurrences: 1, chain_cycles: 4.2, issue_cycles: 2, divider_cycles: 0, pointer_chains: 1, fp_operations: 1, vectorization_ratio: 60, vector_length_use: 20 }
    says: several of them
    explains: [low-vector-length-use]
  - fires: two loops that are just enough
    rows:
      - { loop: 'a.c:1-3', share: 20, recurrences: 1, chain_cycles: 4.2, issue_cycles: 2, divider_cycles: 0, trip_count: 17, instructions: 8, iteration_nanoseconds: 3 }
      - { loop: 'a.c:5-7', share: 11, recurrences: 1, chain_cycles: 4.2, issue_cycles: 2, divider_cycles: 0 }
    gain: 9
  - silent: a little less, beside a small loop
    rows:
      - { loop: 'a.c:1-3', share: 29, recurrences: 1, chain_cycles: 4.2, issue_cycles: 2, divider_cycles: 0 }
      - { loop: 'a.c:5-7', share: 9, recurrences: 1, chain_cycles: 4.2, issue_cycles: 2, divider_cycles: 0 }
  - silent: a chain that hardly outlasts the other work
    rows: [{ loop: 'a.c:1-3', share: 90, recurrences: 1, chain_cycles: 3.8, issue_cycles: 2, divider_cycles: 0 }]
  - silent: a short loop
    rows: [{ loop: 'a.c:1-3', share: 90, recurrences: 1, chain_cycles: 20, issue_cycles: 4, divider_cycles: 0, trip_count: 12, instructions: 24 }]
  - fires: a long one that was unrolled
    rows: [{ loop: 'a.c:1-3', share: 90, recurrences: 1, chain_cycles: 175, issue_cycles: 12, divider_cycles: 0, trip_count: 8, instructions: 75 }]
  - silent: something else is slower still
    rows: [{ loop: 'a.c:1-3', share: 90, recurrences: 1, chain_cycles: 4.2, issue_cycles: 2, divider_cycles: 0, iteration_nanoseconds: 4 }]
  - silent: a load that may be missing the cache
    rows: [{ loop: 'a.c:1-3', share: 90, recurrences: 1, chain_cycles: 6, issue_cycles: 2, divider_cycles: 0, unseen_share: 85 }]
  - fires: a recurrence down each of many columns
    rows: [&chain { loop: 'a.c:4-5', share: 99, recurrences: 1, chain_cycles: 8, issue_cycles: 2, divider_cycles: 0, pointer_chains: 0, fp_operations: 2 }]
    sources:
      a.c: |
        double u[900][900];
        void main(int n) {
          for (int j = 0; j < n; j++)
            for (int i = 1; i < n; i++)
              u[j][i] += u[j][i - 1] * 0.5;
        }
    says: four or more values of `j`
  - silent: a maximum with its position, which can be vectorized
    rows: [*chain]
    sources:
      a.c: |
        double u[900], top;
        void main(int n) {
          int at = 0;
          for (int i = 1; i < n; i++)
            if (u[i] > top) { top = u[i]; at = i; }
        }
