#!/usr/bin/env bash
# Puts a released perf-advisor on the path. Where there is none, it sets the output `build-key`, and the action builds one.
set -euo pipefail

if command -v perf-advisor; then exit; fi
bin=$RUNNER_TEMP/perf-advisor/bin
mkdir -p "$bin"
echo "$bin" >> "$GITHUB_PATH"

# A branch or a commit has no release, and an older binary may not fit its script.
tag=${VERSION:-$ACTION_REF}
file=perf-advisor-$(uname -m)-linux
cd "$(mktemp -d "$RUNNER_TEMP/download.XXXXXX")"
fetch() {
  curl --fail --silent --show-error --location --retry 3 --output "$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$tag/$1"
}
if [[ $tag == v[0-9]* ]] && fetch "$file" && fetch SHA256SUMS; then
  if ! grep -Fxq "$(sha256sum "$file")" SHA256SUMS; then
    echo "::error title=perf-advisor::$file of $tag does not match its checksum."
    exit 1
  fi
  install "$file" "$bin/perf-advisor"
elif [ -n "$VERSION" ]; then
  echo "::error title=perf-advisor::No release by the name in \`version\` has $file. Give a tag such as v0.2.0, or leave it out."
  exit 1
else
  cd "$GITHUB_ACTION_PATH/../../.."
  sources=$(find Cargo.* build.rs src rules templates -type f -exec sha256sum {} + | sort | sha256sum)
  echo "build-key=$file-$(getconf GNU_LIBC_VERSION | tr -d ' ')-${sources%% *}" >> "$GITHUB_OUTPUT"
fi
