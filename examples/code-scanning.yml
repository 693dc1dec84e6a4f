# Fails a pull request unless its change is ALL_CLEAN, with annotations and SARIF in place of comments. Copy this to .github/workflows/,
# and replace your-org/bugbot@main with your copy of bugbot, at a commit that you trust.
name: bugbot

on: pull_request

permissions:
  actions: read
  contents: read
  security-events: write

concurrency:
  group: bugbot-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the merge base must be there
          persist-credentials: false
      # Install here what your tests and linters need.
      - run: npm install --global @anthropic-ai/claude-code
      - id: bugbot
        uses: your-org/bugbot@main
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          base: HEAD^1 # of the merge commit; the event's base.sha can be older
          args: |
            --allow-empty
            --max-cost=20
      - if: ${{ !cancelled() && steps.bugbot.outputs.sarif }}
        continue-on-error: true # a private repository without Code Security refuses it
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.bugbot.outputs.sarif }}
