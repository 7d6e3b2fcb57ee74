# Save as .github/workflows/benchmarks.yml. Set the repository variable AGMO_BENCH_SOURCE to what pip should install,
# such as git+https://example.com/you/agmo-bench@COMMIT. The benchmarks are those of agmo-bench.toml.
name: Benchmarks
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: write # to record main on the branch bench-vault
  pull-requests: write # to post the report

env:
  AGMO_BENCH_SOURCE: ${{ vars.AGMO_BENCH_SOURCE }}
  # Your project's dependencies and build. It runs in each side's own folder, so the base gets its own. For example:
  #   npm ci && npm run build
  #   python -m venv .venv && .venv/bin/pip install -e .    (then the command is .venv/bin/python bench.py)
  # Left empty, `setup` in agmo-bench.toml holds.
  BENCH_SETUP: ""

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          submodules: recursive
          lfs: true # or else only the base would get the content of large files

      # Tools that both sides share go here: actions/setup-node, actions/setup-go, apt-get install.

      - name: Install
        run: pipx install "$AGMO_BENCH_SOURCE"

      - name: Open the vault
        run: |
          git config --global user.name "Benchmarks"
          git config --global user.email "benchmarks@example.invalid"
          start=$(git rev-parse --quiet --verify origin/bench-vault ||
            git commit-tree -m "Start the vault" "$(git mktree </dev/null)")
          git worktree add --detach "$RUNNER_TEMP/vault" "$start"

      # The checkout is the pull request merged into its base, which is therefore the first parent.
      # A regression fails the job. An inconclusive metric is shown in the report; add --strict to fail on that too.
      - name: Compare with the base
        if: github.event_name == 'pull_request'
        run: |
          agmo-bench run --all --paired-with HEAD^1 ${BENCH_SETUP:+--setup "$BENCH_SETUP"} \
            --no-save --vault "$RUNNER_TEMP/vault" --markdown "$RUNNER_TEMP/report.md"

      - name: Post the report
        if: github.event_name == 'pull_request' && !cancelled()
        continue-on-error: true # a fork's token cannot comment; the job's summary has the same report
        env:
          GH_TOKEN: ${{ github.token }}
          PULL: ${{ github.event.pull_request.number }}
        run: |
          # The mark tells our comment from those of other workflows.
          mark='<!-- agmo-bench report -->'
          { echo "$mark"; cat "$RUNNER_TEMP/report.md"; } > "$RUNNER_TEMP/comment.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours=".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$mark\"))) | .id"
          id=$(gh api --paginate "$issues/$PULL/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent --method POST "$issues/$PULL/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

      - name: Record main
        if: github.event_name == 'push'
        run: |
          agmo-bench run --all ${BENCH_SETUP:+--setup "$BENCH_SETUP"} --shared --no-fail --vault "$RUNNER_TEMP/vault"
          cd "$RUNNER_TEMP/vault"
          git add --all
          git commit --message "Record $GITHUB_SHA"
          for _ in 1 2 3 4 5; do
            git push origin HEAD:refs/heads/bench-vault && exit 0
            git pull --rebase origin bench-vault
          done
          exit 1

  # To publish the results, set the repository variable BENCH_PAGES to true, and choose GitHub Actions as the source under
  # Settings > Pages. This replaces any other site of the repository.
  site:
    needs: benchmarks
    if: github.event_name == 'push' && vars.BENCH_PAGES == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment: github-pages
    concurrency: pages
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - name: Install
        run: pipx install "$AGMO_BENCH_SOURCE"

      - name: Write the site
        run: |
          git worktree add --detach "$RUNNER_TEMP/vault" origin/bench-vault
          agmo-bench export --to html --output "$RUNNER_TEMP/site" --vault "$RUNNER_TEMP/vault"

      - uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site

      - uses: actions/deploy-pages@v4
