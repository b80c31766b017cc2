# Keeps the findings of the main branch as code-scanning alerts.
# Copy it to .github/workflows/, then set OWNER and the build and run commands.
name: Performance alerts
on:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  profile:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      - name: Install perf-advisor
        run: |
          sudo sysctl kernel.perf_event_paranoid=1
          cargo install --locked --git https://github.com/OWNER/perf-advisor

      - name: Profile
        run: |
          make
          perf-advisor run -o "$GITHUB_STEP_SUMMARY" --also sarif=advice.sarif -- ./app input.dat

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('advice.sarif') != '' }}
        with:
          sarif_file: advice.sarif
          category: perf-advisor
