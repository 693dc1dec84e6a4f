# Reviews each pull request on Gitea or Forgejo and comments on it. Copy this to .gitea/workflows/ or
# .forgejo/workflows/, and make it a required status check. After a /bugbot reply, run the job again.
# BUGBOT_TOKEN is that of an account of bugbot's own, with write:repository, write:issue, read:user and read:organization.
name: bugbot

on: pull_request

concurrency:
  group: bugbot-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest # with bugbot, the agent, and what your tests and linters need
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/cache/restore@v4
        id: memory
        with:
          path: ~/bugbot-memory
          key: bugbot-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: bugbot-${{ github.event.pull_request.number }}-
      - run: bugbot pr --forge gitea --memory ~/bugbot-memory --max-cost 20
        env:
          GITEA_TOKEN: ${{ secrets.BUGBOT_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BUGBOT_MEMORY_KEY: ${{ secrets.BUGBOT_MEMORY_KEY }}
      - if: always()
        uses: actions/cache/save@v4
        with:
          path: ~/bugbot-memory
          key: ${{ steps.memory.outputs.cache-primary-key }}
