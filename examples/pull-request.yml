# Reviews each pull request and comments on it. Make the job "review" a required check. Copy this to
# .github/workflows/bugbot.yml, and replace your-org/bugbot@main with your copy of bugbot, at a commit that you trust.
name: bugbot

on: pull_request

permissions:
  contents: read # with write, bugbot also resolves its threads
  pull-requests: write

concurrency:
  group: bugbot-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false # or tests could read the token in .git
      - uses: actions/cache/restore@v4
        id: memory
        with:
          path: ${{ runner.temp }}/bugbot-memory
          key: bugbot-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: bugbot-${{ github.event.pull_request.number }}-
      # Install here what your tests and linters need.
      - run: npm install --global @anthropic-ai/claude-code
      - uses: your-org/bugbot@main
        env:
          GH_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BUGBOT_MEMORY_KEY: ${{ secrets.BUGBOT_MEMORY_KEY }}
        with:
          pr: true
          memory: ${{ runner.temp }}/bugbot-memory
          args: --max-cost=20
      - if: always() # a run that found a blocker has failed, and has the most to remember
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/bugbot-memory
          key: ${{ steps.memory.outputs.cache-primary-key }}
