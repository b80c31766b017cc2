id: unlisted-time
title: Most of the time is not in this report
verdict: unusable
thresholds:
  min_listed: 50  # percent of the time
when: functions.share < min_listed
# A few pasted rows can still show a serious fault.
severity: low
seen: Its rows add up to only {{ functions.share | percent }}.
advice:
  - text: Give the whole report, and not an excerpt. {{ if(run.profiler == 'maqao', 'The experiment directory is best.', perf_data_hint) | plain }}
tests:
  - fires: the first rows of a table
    rows: [{ name: scan, share: 30 }, { name: merge, share: 15 }]
    says: only 45.0%
  - silent: rows with most of the time
    rows: [{ name: scan, share: 36 }, { name: merge, share: 20 }]
