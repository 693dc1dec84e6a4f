.PHONY: build install completions dist test test-agents lint bench example

build:
	go build -o bin/bugbot ./cmd/bugbot

install:
	go install ./cmd/bugbot

completions: build
	mkdir -p bin/completions
	for shell in bash zsh fish; do bin/bugbot completion $$shell > bin/completions/bugbot.$$shell || exit; done

# Builds archives, debs and checksums into dist/, and publishes nothing. Needs goreleaser v2, or micromamba to fetch it.
dist:
	command -v goreleaser > /dev/null || .ci/install-release-tools
	PATH="$$PATH:$(CURDIR)/.tools/bin" goreleaser release --snapshot --clean

# Needs only Go and git. Tests of other tools run if those are installed.
test:
	go test ./...

# Drives the real agent programs against a mock model. Needs npm, and Linux for its network namespace.
test-agents:
	.ci/install-agents
	go mod download
	PATH="$(CURDIR)/.tools/bin:$$PATH" BUGBOT_TEST_TOOLS=1 go test -tags agents ./internal/agents/...

lint:
	golangci-lint run --allow-parallel-runners --build-tags agents ./...

bench:
	go test -p 1 -run '^$$' -bench . -timeout 60m ./...

# Rewrites bugbot-state.example.json from a fresh run.
example:
	go test ./internal/stateexample -update
