remote: https://example.com/shop.git
branch: main
focus: the billing code
interval: 1h
dry_run: true
no_prepass: true
host: github.example.com
repo: shop/shop
max_issues: 2
labels: [bug]
allow_vulnerabilities: true
verify: ['true']
directory: clones
state_directory: ../patrol
repo_config: repo.yaml
agent: cmd:fakeagent
