# Add to .gitlab-ci.yml, with two CI/CD variables: AGMO_BENCH_SOURCE, what pip should install, such as
# git+https://example.com/you/agmo-bench@COMMIT; and VAULT_PUSH_URL (masked), this repository's URL with a token that can push.
.benchmarks:
  image: python:3.13
  variables:
    GIT_DEPTH: "0"
  before_script:
    - python -m pip install "$AGMO_BENCH_SOURCE"
    - VAULT=$(mktemp -d)
    - git clone --branch bench-vault --single-branch "$CI_REPOSITORY_URL" "$VAULT"

gate:
  extends: .benchmarks
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - agmo-bench run --all --paired-with "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --strict --no-save --vault "$VAULT" --junit benchmarks.xml
  artifacts:
    when: always
    reports:
      junit: benchmarks.xml

record:
  extends: .benchmarks
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - agmo-bench run --all --shared --no-fail --vault "$VAULT"
    - cd "$VAULT"
    - git config user.name "Benchmarks"
    - git config user.email "benchmarks@example.invalid"
    - git add --all
    - git commit --message "Record $CI_COMMIT_SHA"
    - |
      for _ in 1 2 3 4 5; do
        git pull --rebase origin bench-vault && git push "$VAULT_PUSH_URL" HEAD:bench-vault && exit 0
      done
      exit 1
