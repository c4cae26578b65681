# Copy this to .github/workflows/ in your dbt repository. Replace OWNER and REVISION, and swap
# the adapter and the secret for your own. profiles.yml is expected in the project's folder.
name: dbt-ssev check

on:
  pull_request:
  schedule:
    - cron: "0 6 * * *" # data drifts with no commit at all

permissions:
  contents: read

env:
  DBT_TARGET: ci
  DBT_ENV_SECRET_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install
        run: |
          pip install "dbt-ssev[postgres] @ git+https://github.com/OWNER/dbt-ssev@REVISION"
          dbt deps

      - name: Build what the pull request changes
        if: github.event_name == 'pull_request'
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git worktree add "$RUNNER_TEMP/base" "$BASE"
          (cd "$RUNNER_TEMP/base" && dbt deps && dbt parse --target prod)
          echo "DBT_STATE=$RUNNER_TEMP/base/target" >> "$GITHUB_ENV"
          echo "DBT_DEFER=true" >> "$GITHUB_ENV"
          dbt build --select state:modified+ --defer --state "$RUNNER_TEMP/base/target"

      - name: Check what the pull request touches
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: dbt-ssev check --all --format github

      - name: Check everything against production
        if: github.event_name == 'schedule'
        run: dbt-ssev check --all --target prod --format markdown >> "$GITHUB_STEP_SUMMARY"
