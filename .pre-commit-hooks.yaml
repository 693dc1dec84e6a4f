- id: bugbot-check
  name: bugbot check
  description: Stop a commit unless the state shows ALL_CLEAN for what is staged. Starts no agent.
  entry: bugbot check --staged --allow-empty
  language: golang
  pass_filenames: false
  stages: [pre-commit]
