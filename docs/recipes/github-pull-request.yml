# Profiles the base and the head of a pull request on one runner, and reports the difference.
# Copy it to .github/workflows/, then set OWNER and the build and run commands.
name: Performance
on: pull_request

permissions:
  contents: read
  pull-requests: write # only for `comment: true`

jobs:
  profile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0

      # The tip of the base branch can hold later work, which this change would be blamed for lacking.
      - name: Go to where the change branched off
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: git checkout --detach "$(git merge-base "$BASE" HEAD)"

      - name: Install perf-advisor
        run: |
          sudo sysctl kernel.perf_event_paranoid=1
          cargo install --locked --git https://github.com/OWNER/perf-advisor

      # JSON keeps what was read from the base's program and sources, which the next steps replace.
      - name: Profile the base
        run: |
          make
          perf-advisor run --format json -o "$RUNNER_TEMP/base.json" -- ./app input.dat || test $? = 1

      # The head itself, not the temporary merge commit, so that links and annotations fit the diff.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}

      - name: Profile the change
        run: |
          make
          perf-advisor run --format text -- ./app input.dat || test $? = 1

      - uses: OWNER/perf-advisor/.github/actions/advise@main
        with:
          report: perf.data
          baseline: ${{ runner.temp }}/base.json
          fail-on: high
          comment: true
