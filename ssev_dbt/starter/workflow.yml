# Reviews each pull request, and checks saved answers once a day.
# Replace OWNER and REVISION, and swap the adapter and the secret for your own.
name: dbt-ssev

on:
  pull_request:
  schedule:
    - cron: "0 6 * * *" # data drifts with no commit at all

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency:
  group: dbt-ssev-${{ github.ref }}
  cancel-in-progress: true

env:
  PROJECT_DIR: "." # holds dbt_project.yml and profiles.yml
  DBT_TARGET: ci # a read-only role that sees your built models
  DBT_ENV_SECRET_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}

jobs:
  dbt-ssev:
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
        working-directory: ${{ env.PROJECT_DIR }}
        run: |
          pip install "dbt-ssev[postgres] @ git+https://github.com/OWNER/dbt-ssev@REVISION"
          dbt deps

      - name: Review the pull request
        if: github.event_name == 'pull_request'
        uses: OWNER/dbt-ssev@REVISION
        with:
          project-dir: ${{ env.PROJECT_DIR }}

      - name: Check saved answers
        if: github.event_name == 'schedule'
        working-directory: ${{ env.PROJECT_DIR }}
        run: dbt-ssev check --all --format markdown >> "$GITHUB_STEP_SUMMARY"
