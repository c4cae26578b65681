name: dbt-ssev review
description: Reviews the dbt models that a pull request changes, and keeps one comment up to date.

inputs:
  project-dir:
    description: The folder of dbt_project.yml.
    default: "."
  base:
    description: The git ref to compare with. By default, the pull request's base branch.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  fail-on:
    description: What fails the step besides an error. Give doubt, change, or both.
    default: ""
  comment:
    description: Whether to comment on the pull request.
    default: "true"
  token:
    description: Writes the comment, so it needs the permission `pull-requests` to write.
    default: ${{ github.token }}

outputs:
  reports:
    description: The folder of review.json, review.md, review.sarif and review.xml.
    value: ${{ steps.review.outputs.reports }}

runs:
  using: composite
  steps:
    # This step renders the project's Jinja, so it does not get the token.
    - id: review
      shell: bash
      env:
        PROJECT_DIR: ${{ inputs.project-dir }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        reports=$(mktemp -d "$RUNNER_TEMP/dbt-ssev.XXXXXX")
        options=("--project-dir=$PROJECT_DIR" --format=github)
        if [ -n "$BASE" ]; then options+=("--base=$BASE"); fi
        read -ra levels <<< "${FAIL_ON//[,$'\n']/ }"
        for level in "${levels[@]}"; do options+=("--fail-on=$level"); done
        for report in json=json markdown=md sarif=sarif junit=xml; do
          options+=("--report=${report%=*}=$reports/review.${report#*=}")
        done
        code=0
        dbt-ssev review "${options[@]}" || code=$?
        if [ ! -f "$reports/review.md" ]; then
          printf '### dbt-ssev review did not finish\n\nThe log has the cause.\n' > "$reports/review.md"
        fi
        cat "$reports/review.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'reports=%s\ncode=%s\n' "$reports" "$code" >> "$GITHUB_OUTPUT"

    - if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
        PROJECT_DIR: ${{ inputs.project-dir }}
        REPORTS: ${{ steps.review.outputs.reports }}
      run: python3 -I "$GITHUB_ACTION_PATH/action/comment.py"

    - shell: bash
      env:
        CODE: ${{ steps.review.outputs.code }}
      run: exit "$CODE"
