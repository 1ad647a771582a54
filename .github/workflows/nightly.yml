# `make nightly` runs the same steps on one machine. See docs/nightly.md.
name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

env:
  SHARDS: 4
  LANES: pinned latest

jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-nextest
      - run: .ci/nightly shard ${{ matrix.shard }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: reports/parts/shard-${{ matrix.shard }}
          include-hidden-files: true
          overwrite: true

  lane:
    strategy:
      fail-fast: false
      matrix:
        lane: [pinned, latest]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      BICEP_LATEST: target/bicep-latest
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
        if: matrix.lane == 'pinned'
      - run: |
          gh release download --repo Azure/bicep --pattern bicep-linux-x64 --output "$RUNNER_TEMP/bicep"
          install -D "$RUNNER_TEMP/bicep" "$BICEP_LATEST"
        if: matrix.lane == 'latest'
        env:
          GH_TOKEN: ${{ github.token }}
      - run: .ci/nightly lane ${{ matrix.lane }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: lane-${{ matrix.lane }}
          path: reports/parts/lane-${{ matrix.lane }}
          overwrite: true

  report:
    needs: [shard, lane]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: actions/download-artifact@v4
        with:
          pattern: "{shard,lane}-*"
          path: reports/parts
      - name: Fetch the night before
        uses: actions/cache/restore@v4
        with:
          path: reports/results.json
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      - run: .ci/nightly report
      - name: Keep this night for the next
        uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: reports/results.json
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - run: cat reports/summary.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            reports/index.html
            reports/junit.xml
            reports/results.json
            reports/summary.md
          overwrite: true
