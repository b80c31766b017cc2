# A tag such as v0.2.0 makes a release with static binaries, wheels and their checksums.
name: Release
on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - name: Install the tools
        run: |
          rustup update stable
          pipx install maturin
      # The action asks for the binary by this name.
      - name: Build
        run: |
          cargo build-static
          install -D target/release/perf-advisor "dist/perf-advisor-$(uname -m)-linux"
          maturin build --out dist
      - name: Check that the binary works and has the tag's version
        run: |
          binary=dist/perf-advisor-$(uname -m)-linux
          "$binary" rules test
          test "$("$binary" --version)" = "perf-advisor ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum perf* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" perf* SHA256SUMS --repo "$GITHUB_REPOSITORY" --verify-tag \
            --notes "See the [changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs/changelog.md)."
