# Four shards of a check on Lavapipe and PoCL, then one verdict. It expects assay's source in assay/ (a submodule),
# your manifest in kernels/mine.ini, and known failures in known.csv.
default:
  image: debian:12
variables:
  GIT_SUBMODULE_STRATEGY: normal

shard:
  parallel: 4
  script:
    # Exit 1 is left for the merge to judge.
    - assay/ci/check --device vulkan,opencl --kernel kernels/mine.ini --baseline known.csv
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --json "shard-$CI_NODE_INDEX.json" || test $? = 1
  artifacts:
    paths: [shard-*.json]

merge:
  needs: [shard]
  when: always
  script:
    - assay/ci/build
    - assay/build/assay merge shard-*.json --baseline known.csv --json results.json --junit results.xml
  artifacts:
    when: always
    paths: [results.json]
    reports:
      junit: results.xml
