name: bugbot
description: Hunt bugs with a coding agent, annotate them, and fail unless the code is ALL_CLEAN.

inputs:
  pr:
    description: If true, run `bugbot pr`, which comments on the pull request. Give it GH_TOKEN under env.
  memory:
    description: A folder outside the repository that is cached between pushes. With pr or base.
  base:
    description: Review the change from this revision, with --ci. If empty, review everything.
  agent:
    description: The agent, as for --agent. If empty, the first one installed.
  shard:
    description: Do share I/N of the finding, with no verdict and no report.
  merge:
    description: A folder of the shards' states, or of folders of them, to merge before the run.
  args:
    description: More arguments for bugbot, one a line, such as --max-cost=5. No shell reads them.

outputs:
  status:
    description: The exit status of bugbot.
    value: ${{ steps.run.outputs.status }}
  sarif:
    description: The path of the SARIF report, if there is one.
    value: ${{ steps.report.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: build
      name: Build bugbot
      shell: bash
      run: |
        GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/bugbot-bin/" ./cmd/bugbot
        echo "$RUNNER_TEMP/bugbot-bin" >> "$GITHUB_PATH"

    - id: run
      name: Run bugbot
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PR: ${{ inputs.pr }}
        INPUT_MEMORY: ${{ inputs.memory }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        if [ -n "$INPUT_BASE" ] && [ -n "$INPUT_MERGE" ]; then
          echo "::error::Give base or merge, not both: with a base, the run starts from the base's state."
          exit 2
        fi
        args=(run --all --no-fix)
        if [ "$INPUT_PR" = true ]; then args=(pr); fi
        if [ -n "$INPUT_BASE" ]; then args=("${args[0]}" --ci "--base=$INPUT_BASE"); fi
        if [ -n "$INPUT_MEMORY" ]; then args+=("--memory=$INPUT_MEMORY"); fi
        if [ -n "$INPUT_AGENT" ]; then args+=("--agent=$INPUT_AGENT"); fi
        if [ -n "$INPUT_SHARD" ]; then args+=("--shard=$INPUT_SHARD"); fi
        while read -r line; do
          line=${line%$'\r'}
          if [ -n "$line" ]; then args+=("$line"); fi
        done <<< "$INPUT_ARGS"

        if [ -n "$INPUT_MERGE" ]; then
          shopt -s nullglob
          states=("$INPUT_MERGE"/*.json "$INPUT_MERGE"/*/*.json)
          if [ ${#states[@]} -eq 0 ]; then
            echo "::error::The folder to merge holds no state. Check that the shards uploaded theirs."
            exit 2
          fi
          bugbot state merge --all -- "${states[@]}"
        fi

        status=0
        bugbot --plain "${args[@]}" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"
        case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac # there is nothing to report

    - id: report
      name: Report
      if: inputs.shard == ''
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PR: ${{ inputs.pr }}
      run: |
        if [ "$INPUT_PR" = true ]; then exit 0; fi # its comments are the report
        scope=(--all)
        if [ -n "$INPUT_BASE" ]; then scope=("--base=$INPUT_BASE" --strict); fi
        bugbot report "${scope[@]}" --format github
        bugbot report "${scope[@]}" --format markdown --output "$RUNNER_TEMP/bugbot.md"
        head -c 1000000 "$RUNNER_TEMP/bugbot.md" >> "$GITHUB_STEP_SUMMARY" # one over 1 MiB would be dropped
        bugbot report "${scope[@]}" --format sarif --output "$RUNNER_TEMP/bugbot.sarif"
        echo "sarif=$RUNNER_TEMP/bugbot.sarif" >> "$GITHUB_OUTPUT"

    - id: verdict
      name: Give the verdict
      shell: bash
      env:
        STATUS: ${{ steps.run.outputs.status }}
      run: exit "$STATUS"
