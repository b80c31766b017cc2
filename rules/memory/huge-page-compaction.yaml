id: huge-page-compaction
title: The kernel compacts memory to find huge pages
thresholds: { min_share: 5 }
select: family('huge-page-compaction')
when: share >= min_share
estimate: true
locate: [main_callers]
seen: '{{ share | percent }} of the time is spent in {{ rows }}.'
why: The node's memory is fragmented, and a fault waits while the kernel moves pages to make a huge one.
advice:
  - text: Ask an administrator to write `defer` to `/sys/kernel/mm/transparent_hugepage/defrag`, so that faults do not wait for compaction.
    changes_results: false
  - text: Allocate large buffers once and keep them, so that fewer huge pages are asked for.
    changes_results: false
unless: It happens once, at start-up, and the huge pages pay for it later.
verify: '`compact_stall` in `/proc/vmstat` should hardly grow during a run.'
tests:
  - fires: compaction
    rows: [{ name: isolate_migratepages_block, module: kernel, share: 15 }]
  - silent: huge pages are only cleared
    rows: [{ name: clear_huge_page, module: kernel, share: 15 }]
  - fires: just enough
    rows: [{ name: compact_zone, module: kernel, share: 5.5 }]
  - silent: a little less
    rows: [{ name: compact_zone, module: kernel, share: 4.5 }]
