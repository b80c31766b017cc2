# A job for .gitlab-ci.yml. Its runner needs perf-advisor and the right to profile.
# The default branch runs it too, because GitLab compares a merge request's report with that branch's.
performance:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  script:
    # The diff's base is the merge base: where the change branched off.
    - |
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        set -- compare --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --build make --fail-on medium
      else
        make
        set -- run
      fi
    - perf-advisor "$@" --format text --also gitlab=code-quality.json --also comment=advice.md -- ./app input.dat
  artifacts:
    when: always
    expose_as: Performance advice
    paths: [advice.md]
    reports:
      codequality: code-quality.json
