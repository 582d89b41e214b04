# Four shards of a check on Lavapipe and PoCL, then one verdict. It expects assay's source in assay/ (a submodule),
# your manifest in kernels/mine.ini, and known failures in known.csv.
name: kernels
on: [push, pull_request]
jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      # Exit 1 is left for the merge to judge.
      - run: >
          assay/ci/check --device vulkan,opencl --kernel kernels/mine.ini --baseline known.csv
          --shard ${{ matrix.shard }}/4 --json shard-${{ matrix.shard }}.json || test $? = 1
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: assay/ci/build
      - run: assay/build/assay merge shard-*.json --baseline known.csv --json results.json --junit results.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: results.*
