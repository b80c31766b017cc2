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

      - id: advice
        uses: OWNER/perf-advisor/.github/actions/advise@main
        with:
          build: make
          run: ./app input.dat

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.advice.outputs.sarif != '' }}
        with:
          sarif_file: ${{ steps.advice.outputs.sarif }}
          category: perf-advisor
