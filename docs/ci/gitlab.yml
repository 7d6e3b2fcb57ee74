# Add to .gitlab-ci.yml, with two CI/CD variables: AGMO_BENCH_SOURCE, what pip should install, such as
# git+https://example.com/you/agmo-bench@COMMIT; and BENCH_TOKEN (masked), a project access token with the scopes api and
# write_repository. The benchmarks are those of agmo-bench.toml.

# Without these rules, the gate would get a pipeline of its own, and a merge request could pass on that one while its tests
# fail in another. Leave them out if your file already runs all its jobs in merge request pipelines.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

.benchmarks:
  image: python:3.13 # or your project's own image, with Python 3.11 or later in it
  variables:
    GIT_DEPTH: "0"
    GIT_SUBMODULE_STRATEGY: recursive
    # Your project's dependencies and build. It runs in each side's own folder, so the base gets its own. For example:
    #   npm ci && npm run build
    #   python -m venv .venv && .venv/bin/pip install -e .    (then the command is .venv/bin/python bench.py)
    # Left empty, `setup` in agmo-bench.toml holds.
    BENCH_SETUP: ""
    VAULT_PUSH_URL: $CI_SERVER_PROTOCOL://benchmarks:$BENCH_TOKEN@$CI_SERVER_FQDN/$CI_PROJECT_PATH.git
  before_script:
    - python3 -m venv /tmp/agmo && /tmp/agmo/bin/pip install "$AGMO_BENCH_SOURCE" && ln -s /tmp/agmo/bin/agmo-bench /usr/local/bin/
    # Tools that both sides share go here, such as apt-get install.
    - |
      if git grep --quiet "filter=lfs" -- "*.gitattributes"; then # so that both sides get the content of large files
        apt-get update -qq && apt-get install -y -qq git-lfs && git lfs install && git lfs pull
      fi
    - git config --global user.name "Benchmarks"
    - git config --global user.email "benchmarks@example.invalid"
    - VAULT=$(mktemp -d)
    - git init --quiet "$VAULT"
    - |
      if [ -n "$(git ls-remote --heads "$CI_REPOSITORY_URL" bench-vault)" ]; then
        git -C "$VAULT" pull --quiet "$CI_REPOSITORY_URL" bench-vault
      fi

# A regression fails the job. An inconclusive metric is shown in the report; add --strict to fail on that too.
gate:
  extends: .benchmarks
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      # A merged results pipeline checks out a merge commit, whose first parent is the base.
      if [ "$CI_MERGE_REQUEST_EVENT_TYPE" = detached ]; then BASE=$CI_MERGE_REQUEST_DIFF_BASE_SHA; else BASE=HEAD^1; fi
      agmo-bench run --all --paired-with "$BASE" ${BENCH_SETUP:+--setup "$BENCH_SETUP"} \
        --no-save --vault "$VAULT" --junit benchmarks.xml --markdown benchmarks.md
  after_script:
    - |
      curl --silent --show-error --fail --output /dev/null --header "PRIVATE-TOKEN: $BENCH_TOKEN" \
        --data-urlencode body@benchmarks.md "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
  artifacts:
    when: always
    paths: [benchmarks.md]
    reports:
      junit: benchmarks.xml

record:
  extends: .benchmarks
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - agmo-bench run --all ${BENCH_SETUP:+--setup "$BENCH_SETUP"} --shared --no-fail --vault "$VAULT"
    - cd "$VAULT"
    - git add --all
    - git commit --message "Record $CI_COMMIT_SHA"
    - |
      for _ in 1 2 3 4 5; do
        git push "$VAULT_PUSH_URL" HEAD:refs/heads/bench-vault && exit 0
        git pull --rebase "$CI_REPOSITORY_URL" bench-vault
      done
      exit 1

# To publish the results with GitLab Pages, set the variable BENCH_PAGES to true. This replaces any other site of the project.
pages:
  extends: .benchmarks
  needs: [record]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && $BENCH_PAGES == "true"
  script:
    - agmo-bench export --to html --output public --vault "$VAULT"
  artifacts:
    paths: [public]
