id: cache-conflict
title: A loop's data competes for the same few places in the cache
limit: cache conflicts
area: loops
thresholds:
  min_share: 15
  min_lines_per_set: 16  # cache lines that compete for one set
  min_slowdown: 3        # the measured cycles over those that the instructions need
  removable: 0.7
select: loops where own and self_share >= min_share and crowded_share >= 1 and lines_per_set >= min_lines_per_set
except:
  It is about as fast as its instructions allow: measured_cycles < min_slowdown * least_cycles
  Swapping the loops removes the stride altogether: transposed_streams > 0
cost: crowded_share
when: cost >= min_share
gain: cost * removable
confidence: { high: known(measured_cycles), medium: true }
explains: [vectorization, strided-access, dependency-chain, branch-misprediction]
columns: [crowded_share, lines_per_set]
locate:
  - { at: rows, sites: crowded-access }
  - rows
seen: >-
  {{ cost | percent }} of the time goes to accesses in {{ rows }} that put {{ hottest.lines_per_set }} cache lines into each set that
  they use[[, with a stride of {{ hottest.runtime_stride_bytes | bytes }}]].[[ An iteration takes {{ hottest.measured_cycles }} cycles{{ clock_note | plain }}, where its
  instructions need {{ hottest.least_cycles }}.]]
why: >-
  Addresses that are a multiple of 4,096 bytes apart belong to one set of the first-level cache, and a set holds 8 or 12 lines.
  More than that push each other out, however little data there is.
advice:
  - text: Pad each row or block by 64 bytes, so that the distance between them is no multiple of a large power of two.
    changes_results: false
    example:
      c:
        before: double grid[ROWS][512];
        after: double grid[ROWS][512 + 8];
      fortran:
        before: 'real(8) :: grid(512, rows)'
        after: 'real(8) :: grid(512 + 8, rows)'
verify: Compare the loop's seconds before and after the padding.
tests:
  - fires: 32 blocks, a page apart
    rows: [{ loop: 'a.c:1-3', share: 99, crowded_share: 98, lines_per_set: 29, iteration_nanoseconds: 11, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1, stride_1: 0, stride_n: 0, stride_unknown: 1, transposed_streams: 0, runtime_stride_bytes: 4096 }]
    says: a stride of 4096 bytes
    explains: [strided-access]
  - fires: just enough
    rows: [{ loop: 'a.c:1-3', share: 99, crowded_share: 16, lines_per_set: 17, iteration_nanoseconds: 1.2, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
    gain: 11
  - silent: a little less time
    rows: [{ loop: 'a.c:1-3', share: 99, crowded_share: 14, lines_per_set: 29, iteration_nanoseconds: 11, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: lines that a set can hold
    rows: [{ loop: 'a.c:1-3', share: 99, crowded_share: 98, lines_per_set: 12, iteration_nanoseconds: 11, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: no time is lost
    rows: [{ loop: 'a.c:1-3', share: 99, crowded_share: 98, lines_per_set: 29, iteration_nanoseconds: 0.8, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1 }]
  - silent: a column of a matrix
    rows: [{ loop: 'a.c:1-3', share: 99, crowded_share: 98, lines_per_set: 29, iteration_nanoseconds: 11, chain_cycles: 1, divider_cycles: 0, issue_cycles: 1, transposed_streams: 1 }]
