# Reviews everything on four machines, then judges on one. Copy this to .github/workflows/,
# and replace your-org/bugbot@main with your copy of bugbot, at a commit that you trust.
name: bugbot nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  find:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: npm install --global @anthropic-ai/claude-code
      - uses: your-org/bugbot@main
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          args: --max-sessions=200
      - if: ${{ !cancelled() }} # what a failed shard did still counts
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: bugbot-state.json
          overwrite: true

  verdict:
    needs: find
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Install here what your tests and linters need.
      - run: npm install --global @anthropic-ai/claude-code
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - uses: your-org/bugbot@main
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          merge: ${{ runner.temp }}/shards
          args: --max-sessions=200
      # Commit this state, and the next night reviews only what has changed.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: bugbot-state
          path: bugbot-state.json
          overwrite: true
