# Builds assay once, runs four shards of a check on a software driver, and gives one verdict with its report.
# It expects assay's source in assay/ (a submodule) and your manifest in kernels/mine.ini. Known failures may be listed
# in known.csv.
default:
  image: debian:12
variables:
  GIT_SUBMODULE_STRATEGY: normal
  KERNEL: kernels/mine.ini
  DEVICE: vulkan # Lavapipe. For a kernel in OpenCL C, opencl gives PoCL.
  XDG_CACHE_HOME: $CI_PROJECT_DIR/.cache # GitLab caches only what lies in the project's folder

build:
  cache:
    key: assay
    paths: [built/]
  script:
    # A checkout gives every file a new time, so the contents tell whether the cached program is current.
    - find assay -name .git -prune -o -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum >source.sum
    - |
      if ! cmp -s source.sum built/source.sum; then
        assay/ci/build
        mkdir -p built
        cp assay/build/assay source.sum built/
      fi
  artifacts:
    paths: [built/assay]

shard:
  needs: [build]
  parallel: 4
  cache:
    key: shaders-$CI_NODE_INDEX
    paths: [.cache/]
  script:
    - assay/ci/install-packages
    - touch known.csv
    # Exit 1 is left for the merge to judge.
    - built/assay check --device "$DEVICE" --kernel "$KERNEL" --baseline known.csv
      --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --json "shard-$CI_NODE_INDEX.json" || test $? = 1
  artifacts:
    paths: [shard-*.json]

verdict:
  needs: [build, shard]
  when: always
  script:
    - assay/ci/install-packages --report
    - touch known.csv
    - built/assay merge shard-*.json --baseline known.csv --json results.json --junit results.xml
  after_script:
    - built/assay report results.json --output results.html
  artifacts:
    when: always
    expose_as: assay report
    paths: [results.html, results.json]
    reports:
      junit: results.xml
