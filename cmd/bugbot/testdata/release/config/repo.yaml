include: [tests/]
exclude: [f.sh]
linters: {gofmt: false}
custom_linters:
  - {name: own, command: 'true', files: ['*.sh']}
severities: {own: S2}
test: ['true']
test_timeout: 2m
min_angles: 16
batch_lines: 500
link: [tests]
setup: ['true']
angles:
  - {name: billing, title: invoices, category: contracts, triggers: [boundary], prompt: Trace every invoice.}
