# A job for .gitlab-ci.yml. Its runner needs perf-advisor and the right to profile.
# The default branch runs it too, because GitLab compares a merge request's report with that branch's.
performance:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  script:
    - |
      set --
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        base=$(mktemp -d)
        git worktree add --detach "$base" "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
        (cd "$base" && make && { perf-advisor run --format json -o base.json -- ./app input.dat || test $? = 1; })
        set -- --baseline "$base/base.json" --fail-on high
      fi
    - make
    - perf-advisor run "$@" --format text --also gitlab=code-quality.json --also comment=advice.md -- ./app input.dat
  artifacts:
    when: always
    expose_as: Performance advice
    paths: [advice.md]
    reports:
      codequality: code-quality.json
