#!/usr/bin/env bash
# The action's main step. Its inputs are the variables that action.yml sets.
set -euo pipefail
# The build and the program get no token.
export -n INPUT_TOKEN

refuse() {
  echo "::error title=perf-advisor::$1"
  exit 2
}

# The tip of the base branch can hold later work, which the change would be blamed for lacking.
merge_base() {
  if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
    git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" || return
  fi
  local tip
  if ! tip=$(git rev-parse --quiet --verify --end-of-options "$INPUT_BASE^{commit}"); then
    git fetch --quiet --no-tags --end-of-options origin "$INPUT_BASE" || return
    tip=FETCH_HEAD
  fi
  git merge-base "$tip" HEAD
}

[[ ${INPUT_RUN:+run}${INPUT_REPORT:+report} =~ ^(run|report)$ ]] || refuse "Give one of the inputs run and report."
out=$(mktemp -d "$RUNNER_TEMP/perf-advisor.XXXXXX")
options=(--format github --also "comment=$out/comment.md" --also "json=$out/advice.json" --also "sarif=$out/advice.sarif")
if [ -e "$INPUT_BASELINE" ]; then
  options+=("--baseline=$INPUT_BASELINE")
elif [ -n "$INPUT_BASELINE" ] && [ -n "$INPUT_FAIL_ON" ] && [ -n "$INPUT_PULL_REQUEST" ]; then
  # A mistyped name or an expired cache would open the gate for every change.
  refuse "The baseline does not exist, so this pull request cannot be checked. Run the job on the base branch first, or leave out the input baseline."
elif [ -n "$INPUT_BASELINE" ]; then
  echo "::notice title=perf-advisor::There is no baseline yet, so all findings are shown and none fails the step."
  has_missed_baseline=true
fi
[ -z "$INPUT_FAIL_ON" ] || options+=("--fail-on=$INPUT_FAIL_ON")
[ -z "$INPUT_COMMENT_ID" ] || options+=("--comment-id=$INPUT_COMMENT_ID")
while IFS= read -r argument; do
  [ -z "$argument" ] || options+=("$argument")
done <<< "$INPUT_ARGUMENTS"

# GitHub's own runners forbid all profiling until they are told otherwise. Other machines are their owners' to set up.
if [ -n "$INPUT_RUN" ] && [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ]; then
  sudo -n sysctl --quiet kernel.perf_event_paranoid=1 || true
fi
if [ -n "$INPUT_REPORT" ]; then
  command=(advise "${options[@]}" -- "$INPUT_REPORT")
elif [ -n "$INPUT_BASE" ] && [ -z "$INPUT_BASELINE" ]; then
  base=$(merge_base) || refuse "Cannot find where this commit branched off from the base. Check it out with fetch-depth: 0."
  # `compare` gives its build to `sh`, which would go on after a line that fails.
  build="bash -ec '${INPUT_BUILD//\'/\'\\\'\'}'"
  command=(compare --base "$base" ${INPUT_BUILD:+"--build=$build"} ${INPUT_TIME_LIMIT:+"--time-limit=$INPUT_TIME_LIMIT"} "${options[@]}" -- bash -ec "$INPUT_RUN")
else
  bash -ec "$INPUT_BUILD" || refuse "The build failed."
  command=(run --recording "$out/perf.data" "${options[@]}" -- bash -ec "$INPUT_RUN")
fi

# A failed gate must wait until the advice is published. It has status 1, or 2 for an unusable report.
status=0
perf-advisor "${command[@]}" || status=$?
[ -e "$out/advice.sarif" ] || exit "$status"
[ -z "${has_missed_baseline:-}" ] || [ "$status" -ne 1 ] || status=0

cat "$out/comment.md" >> "$GITHUB_STEP_SUMMARY"
printf '%s\n' "json=$out/advice.json" "sarif=$out/advice.sarif" "comment=$out/comment.md" >> "$GITHUB_OUTPUT"

comment() {
  local issues="repos/$GITHUB_REPOSITORY/issues" marker ids
  local -x GH_TOKEN=$INPUT_TOKEN
  marker=$(grep -o '<!-- perf-advisor[^>]*-->$' "$out/comment.md" | tail -n 1)
  # Anyone can quote the marker, so the author must match too.
  ids=$(MARKER=$marker gh api --paginate "$issues/$INPUT_PULL_REQUEST/comments" \
    --jq '.[] | select(.user.login == env.INPUT_COMMENT_AUTHOR and (.body | contains(env.MARKER))) | .id') || return
  if [ -n "$ids" ]; then
    gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$out/comment.md"
  elif [ "$status" -eq 2 ] || ! grep -qE '^    "verdict": "(unchanged|undecided)"' "$out/advice.json"; then
    gh api --silent --method POST "$issues/$INPUT_PULL_REQUEST/comments" --field "body=@$out/comment.md"
  fi
}

if [ "$INPUT_COMMENT" = true ] && [ -n "$INPUT_PULL_REQUEST" ]; then
  comment || echo "::warning title=perf-advisor::Could not comment. A fork's token is read-only; other jobs need pull-requests: write. The advice is in the job summary."
fi
exit "$status"
