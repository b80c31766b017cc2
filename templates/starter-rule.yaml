# Try it with `perf-advisor rules test` and `perf-advisor rules explain RULE-ID REPORT`.
# `perf-advisor rules fields` lists all that an expression can use.
id: RULE-ID
title: Packing halos takes too long

# Named numbers, which perf-advisor.yaml can change. Shares are percentages.
thresholds: { min_share: 5 }

# The rows to look at. They are summed into one finding; `each: true` judges them one by one.
select: functions where name matches '(^|::)halo_pack_?$'
# `share` is their own time; `inclusive_share` adds what they call.
when: share >= min_share
severity: medium
# `required: true` would fail the gate when no such function is in the run.

# {{ }} inserts a value; [[ ]] is left out when a value in it is unknown.
seen: >-
  {{ rows }} takes {{ share | percent }} of the time[[ ({{ seconds | seconds }})]].
why: The subdomains have too much surface for their volume.
advice:
  - Choose a decomposition whose subdomains are closer to cubes.
verify: Profile again; it should take less than {{ min_share | percent }}.

tests:
  - fires: a large share
    rows:
      - { name: halo_pack, share: 12 }
  - silent: a small share
    rows:
      - { name: halo_pack, share: 2 }
      - { name: solve, share: 90 }
