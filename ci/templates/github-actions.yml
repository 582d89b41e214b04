# Builds assay once, runs four shards of a check on a software driver, and gives one verdict with its report.
# It expects assay's source in assay/ (a submodule) and your manifest in kernels/mine.ini. Known failures may be listed
# in known.csv.
name: kernels
on: [push, pull_request]
env:
  KERNEL: kernels/mine.ini
  DEVICE: vulkan # Lavapipe. For a kernel in OpenCL C, opencl gives PoCL.
  BUILT: |
    assay/build/assay
    ~/.local/share/assay/extras
jobs:
  build:
    runs-on: ubuntu-24.04
    outputs:
      key: ${{ steps.version.outputs.key }}
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - id: version
        run: echo "key=assay-ubuntu-24.04-$(git -C assay rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - id: built
        uses: actions/cache@v4
        with:
          path: ${{ env.BUILT }}
          key: ${{ steps.version.outputs.key }}
          lookup-only: true
      - if: steps.built.outputs.cache-hit != 'true'
        run: assay/ci/build

  shard:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.BUILT }}
          key: ${{ needs.build.outputs.key }}
          fail-on-cache-miss: true
      - name: Cache the compiled shaders
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/assay
            ~/.cache/mesa_shader_cache*
            ~/.cache/pocl
          key: shaders-${{ matrix.shard }}-${{ needs.build.outputs.key }}-${{ hashFiles('kernels/**') }}
          restore-keys: shaders-${{ matrix.shard }}-
      - run: assay/ci/install-packages
      # Exit 1 is left for the merge to judge.
      - run: |
          touch known.csv
          assay/build/assay check --device "$DEVICE" --kernel "$KERNEL" --baseline known.csv \
            --shard "$SHARD/4" --json "shard-$SHARD.json" || test $? = 1
        env:
          SHARD: ${{ matrix.shard }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json

  verdict:
    needs: [build, shard]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.BUILT }}
          key: ${{ needs.build.outputs.key }}
          fail-on-cache-miss: true
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: assay/ci/install-packages --report
      - run: |
          touch known.csv
          assay/build/assay merge shard-*.json --baseline known.csv --json results.json --junit results.xml | tee results.txt
        shell: bash
      - name: Publish the report
        if: ${{ !cancelled() && hashFiles('results.json') != '' }}
        run: |
          assay/build/assay report results.json --output results.html
          sed 's/^/    /' results.txt >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results.*
