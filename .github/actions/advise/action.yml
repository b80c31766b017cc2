name: perf-advisor
description: Turns a profile into a job summary, annotations and, on request, one updated comment.

inputs:
  report:
    description: The profile, as a file or a MAQAO experiment directory.
    required: true
  baseline:
    description: An earlier report or JSON output. If the file does not exist yet, all findings are shown.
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
    description: More arguments for `perf-advisor advise`, one on each line.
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
    - name: Install perf-advisor, unless it is there
      shell: bash
      run: command -v perf-advisor || cargo install --locked --path "$GITHUB_ACTION_PATH/../../.."
    # Inputs travel as variables, so that the shell never reads them as code.
    - id: advise
      name: Advise
      shell: bash
      run: '"$GITHUB_ACTION_PATH/advise.sh"'
      env:
        REPORT: ${{ inputs.report }}
        BASELINE: ${{ inputs.baseline }}
        FAIL_ON: ${{ inputs.fail-on }}
        COMMENT: ${{ inputs.comment }}
        COMMENT_ID: ${{ inputs.comment-id }}
        COMMENT_AUTHOR: ${{ inputs.comment-author }}
        ARGUMENTS: ${{ inputs.arguments }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
