id: missing-ranks
title: Most of the job's ranks are not in this report
verdict: unusable
thresholds:
  min_read: 50  # percent of the ranks
applies: known(run.missing_ranks)
when: 100 * ranks / (ranks + run.missing_ranks) < min_read
# The ranks that were read can still show a serious fault.
severity: low
seen: Only {{ ranks }} of its {{ ranks + run.missing_ranks }} ranks could be read.
advice:
  - text: Record into a folder that all nodes share, or copy the files of each node into one folder. The notes list the ranks.
tests:
  - fires: the ranks of one node of three
    run: { processes: 4, missing_ranks: 8 }
    rows: [{ name: solve, share: 100 }]
    says: 4 of its 12
  - silent: a few are missing
    run: { processes: 8, missing_ranks: 4 }
    rows: [{ name: solve, share: 100 }]
