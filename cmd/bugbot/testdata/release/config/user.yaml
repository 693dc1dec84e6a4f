agent: [cmd:fakeagent]
model: small
effort: low
roles:
  find: {model: quick}
  judge: {agent: cmd:fakeagent, effort: high}
acp: {mode: plan, auth_method: key, environment: {NAME: value}}
jobs: 3
max_sessions: 77
max_fixes: 5
max_cost: 20
timeout: 10m
verify_command: 'true'
