# Builds and times a pull request and the commit where it branched off on one runner, and reports the difference.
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
      # The head itself, not the temporary merge commit, so that links and annotations fit the diff.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0

      - uses: OWNER/perf-advisor/.github/actions/advise@main
        with:
          build: make
          run: ./app input.dat
          fail-on: medium
          comment: true
