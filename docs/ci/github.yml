# Save as .github/workflows/benchmarks.yml. Set the repository variable AGMO_BENCH_SOURCE to what pip should install,
# such as git+https://example.com/you/agmo-bench@COMMIT.
name: Benchmarks
on:
  pull_request:
  push:
    branches: [main]

env:
  AGMO_BENCH_SOURCE: ${{ vars.AGMO_BENCH_SOURCE }}

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        run: python -m pip install "$AGMO_BENCH_SOURCE"
      - name: Compare with the base
        run: |
          git worktree add --detach "$RUNNER_TEMP/vault" origin/bench-vault
          agmo-bench run --all --paired-with "$BASE" --strict --no-save --vault "$RUNNER_TEMP/vault"

  record:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        run: python -m pip install "$AGMO_BENCH_SOURCE"
      - name: Record main
        run: |
          git worktree add --detach "$RUNNER_TEMP/vault" origin/bench-vault
          agmo-bench run --all --shared --no-fail --vault "$RUNNER_TEMP/vault"
          cd "$RUNNER_TEMP/vault"
          git config user.name "Benchmarks"
          git config user.email "benchmarks@example.invalid"
          git add --all
          git commit --message "Record $GITHUB_SHA"
          for _ in 1 2 3 4 5; do
            git pull --rebase origin bench-vault && git push origin HEAD:bench-vault && exit 0
          done
          exit 1
