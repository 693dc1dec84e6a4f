# Runs the check of pull-request.yml again when someone with write access replies with a command.
# It checks nothing out, and runs none of the request's code. Copy this to .github/workflows/bugbot-reply.yml.
name: bugbot reply

on:
  issue_comment:
    types: [created, edited]
  pull_request_review_comment:
    types: [created, edited]

permissions:
  actions: write
  pull-requests: read

jobs:
  rerun:
    if: startsWith(github.event.comment.body, '/bugbot') && (github.event.pull_request || github.event.issue.pull_request)
    runs-on: ubuntu-latest
    timeout-minutes: 100
    concurrency: bugbot-reply-${{ github.event.pull_request.number || github.event.issue.number }}
    steps:
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number }}
          AUTHOR: ${{ github.event.sender.login }}
        run: |
          case $(gh api "repos/$GH_REPO/collaborators/$AUTHOR/permission" --jq .permission) in
            admin | write) ;;
            *) exit 0 ;;
          esac
          head=$(gh api "repos/$GH_REPO/pulls/$NUMBER" --jq .head.sha)
          run=$(gh api "repos/$GH_REPO/actions/workflows/bugbot.yml/runs?event=pull_request&head_sha=$head" --jq '.workflow_runs[0].id')
          until [ "$(gh api "repos/$GH_REPO/actions/runs/$run" --jq .status)" = completed ]; do sleep 20; done
          gh api --method POST "repos/$GH_REPO/actions/runs/$run/rerun"
