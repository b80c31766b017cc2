name: perf-advisor
description: Times a change against its merge base, and writes a job summary, annotations and, on request, one updated comment.

inputs:
  run:
    description: The shell command that runs the program. Give this or `report`.
    default: ""
  build:
    description: The shell command that builds the program, with `-g`.
    default: ""
  base:
    description: With `run`, the change is compared with where it branched off from this commit. Empty profiles it alone.
    default: ${{ github.event.pull_request.base.sha }}
  time-limit:
    description: The seconds that the comparison may take.
    default: ""
  report:
    description: A profile that is there already, as a file or a MAQAO experiment directory.
    default: ""
  baseline:
    description: In place of `base`, an earlier report or JSON output. If the file does not exist yet, all findings are shown, but a pull request with `fail-on` fails.
    default: ""
  fail-on:
    description: high, medium or low. With a baseline, only new or worse findings fail the step.
    default: ""
  comment:
    description: "true keeps one comment on the pull request up to date. Needs `pull-requests: write`."
    default: "false"
  comment-id:
    description: A name that gives this job a comment of its own.
    default: ""
  comment-author:
    description: The account behind `token`. Only its comments are updated.
    default: github-actions[bot]
  arguments:
    description: More arguments for perf-advisor, one on each line.
    default: ""
  version:
    description: The tag of the release to install. By default it is the tag of this action, if it has one.
    default: ""
  token:
    description: Used only for the comment.
    default: ${{ github.token }}

outputs:
  json:
    description: The advice as JSON, to keep as a later baseline.
    value: ${{ steps.advise.outputs.json }}
  sarif:
    description: The advice as SARIF.
    value: ${{ steps.advise.outputs.sarif }}
  comment:
    description: The advice as a comment's Markdown.
    value: ${{ steps.advise.outputs.comment }}

runs:
  using: composite
  steps:
    - id: install
      name: Install a release of perf-advisor, unless it is there
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
      env:
        VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: cache
      if: steps.install.outputs.build-key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/perf-advisor/bin
        key: ${{ steps.install.outputs.build-key }}
    - id: build
      name: Build perf-advisor
      if: steps.install.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/../../.." --root "$RUNNER_TEMP/perf-advisor"
    # Now, since a job whose gate fails saves nothing at its end.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/perf-advisor/bin
        key: ${{ steps.install.outputs.build-key }}
    # Inputs travel as variables, so that the shell never reads them as code. Their prefix keeps a Makefile from taking `BUILD` for its own.
    - id: advise
      name: Advise
      shell: bash
      run: '"$GITHUB_ACTION_PATH/advise.sh"'
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_TIME_LIMIT: ${{ inputs.time-limit }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_ID: ${{ inputs.comment-id }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_PULL_REQUEST: ${{ github.event.pull_request.number }}
        INPUT_TOKEN: ${{ inputs.token }}
