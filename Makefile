.PHONY: soak fuzz build install completions dist test test-all test-agents test-projects test-forges lint bench example

# A dependency of Landlock would bring in the C linker, which is slow and of no use here.
export CGO_ENABLED = 0

build:
	go build -o bin/bugbot ./cmd/bugbot

install:
	go install ./cmd/bugbot

completions: build
	mkdir -p bin/completions
	for shell in bash zsh fish; do bin/bugbot completion $$shell > bin/completions/bugbot.$$shell || exit; done

# Builds archives, debs, npm packages, install.sh and checksums into dist/, and publishes nothing.
# Needs npm, and goreleaser v2 or micromamba to fetch it.
dist:
	command -v goreleaser > /dev/null || .ci/install-release-tools
	PATH="$$PATH:$(CURDIR)/.tools/bin" goreleaser release --snapshot --clean
	cp install.sh dist/
	node npm/pack.js dist

# Needs only Go and git. Tests of other tools run if those are installed.
test:
	go test -count 1 -short -p 3 -parallel 4 ./...

# The same, with the tests that take seconds each.
test-all:
	go test -count 1 -p 3 -parallel 4 ./...

# Drives the real agent programs against a mock model, and api: against llama.cpp. Needs npm, micromamba, and Linux for its network namespace.
test-agents:
	.ci/install-agents
	.ci/install-model-server
	go mod download
	PATH="$(CURDIR)/.tools/bin:$$PATH" BUGBOT_TEST_TOOLS=1 go test -count 1 -tags agents ./internal/agent/backend/... ./internal/testutil/e2e ./internal/testutil/realmodel

# Fixes a bug in a small project of each package manager. Needs Linux, npm, cargo, micromamba and apt.
test-projects:
	.ci/install-runners
	.ci/install-projects
	PATH="$(CURDIR)/.tools/bin:$$PATH" BUGBOT_TEST_TOOLS=1 BUGBOT_TEST_PROJECTS=1 BUGBOT_TEST_WHEELS="$(CURDIR)/.tools/projects/wheels" \
		go test -count 1 -run '^Test(Projects|Maven)$$' ./cmd/bugbot ./internal/tools/testrun

# Reviews pull requests on a real Gitea, and breaks each call to the fake forges. Needs Linux and micromamba.
test-forges:
	.ci/install-gitea
	PATH="$(CURDIR)/.tools/bin:$$PATH" BUGBOT_TEST_TOOLS=1 go test -count 1 -parallel 4 -tags forges ./internal/forge/gitea
	PATH="$(CURDIR)/.tools/bin:$$PATH" BUGBOT_TEST_TOOLS=1 go test -count 1 -parallel 4 -tags forges -run '^TestForges' ./cmd/bugbot

lint:
	golangci-lint run --allow-parallel-runners --build-tags agents,forges ./...

bench:
	go test -p 1 -run '^$$' -bench . -timeout 60m ./...

# Kills 500 runs at random moments, and plays 500 random histories against a model of the gates.
soak:
	BUGBOT_SOAK=500 go test -v -timeout 120m -run 'TestKilledAtAnyMoment' ./cmd/bugbot
	BUGBOT_SOAK=2000 go test -v -timeout 120m ./internal/stage/verdict/track

# Fuzzes each parser for FUZZTIME.
FUZZTIME = 2m
fuzz:
	for file in $$(git grep -l '^func Fuzz' -- '*_test.go'); do for name in $$(grep -o '^func Fuzz\w*' $$file | cut -c6-); do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) ./$$(dirname $$file) || exit; done; done

# Rewrites bugbot-state.example.json from a fresh run.
example:
	go test ./internal/testutil/stateexample -update
