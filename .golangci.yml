version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        # Imports run one way, and each layer may use only those before it:
        # base <- tools <- repo <- state, prepass <- config, forge <- agent <- stage <- bugbot <- service <- ui <- cmd.
        # bugbot/agent, triggers and angles lie below them all.
        boundary:
          files: ["**/bugbot/agent/*.go", "**/triggers/*.go", "!$test"]
          allow: [$gostd]
        angles:
          files: ["**/angles/*.go", "!$test"]
          allow: [$gostd, github.com/bugbot/bugbot/triggers, github.com/bugbot/bugbot/internal/base/fault]
        base:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - &tools { pkg: github.com/bugbot/bugbot/internal/tools, desc: it lies above this layer }
            - &repo { pkg: github.com/bugbot/bugbot/internal/repo, desc: it lies above this layer }
            - &state { pkg: github.com/bugbot/bugbot/state, desc: it lies above this layer }
            - &prepass { pkg: github.com/bugbot/bugbot/prepass, desc: it lies above this layer }
            - &config { pkg: github.com/bugbot/bugbot/internal/config, desc: it lies above this layer }
            - &forge { pkg: github.com/bugbot/bugbot/internal/forge, desc: it lies above this layer }
            - &agent { pkg: github.com/bugbot/bugbot/internal/agent, desc: it lies above this layer }
            - &stage { pkg: github.com/bugbot/bugbot/internal/stage, desc: it lies above this layer }
            - &bugbot { pkg: github.com/bugbot/bugbot/bugbot$, desc: it lies above this layer }
            - &service { pkg: github.com/bugbot/bugbot/internal/service, desc: it lies above this layer }
            - &ui { pkg: github.com/bugbot/bugbot/internal/ui, desc: it lies above this layer }
        tools:
          files: ["**/internal/tools/**", "!$test"]
          deny: [*repo, *state, *prepass, *config, *forge, *agent, *stage, *bugbot, *service, *ui]
        repo:
          files: ["**/internal/repo/**", "!$test"]
          deny: [*state, *prepass, *config, *forge, *agent, *stage, *bugbot, *service, *ui]
        state:
          files: ["**/state/*.go", "!$test"]
          deny: [*prepass, *config, *forge, *agent, *stage, *bugbot, *service, *ui]
        prepass:
          files: ["**/prepass/*.go", "!$test"]
          deny: [*config, *forge, *agent, *stage, *bugbot, *service, *ui]
        config:
          files: ["**/internal/config/**", "!$test"]
          deny: [*forge, *agent, *stage, *bugbot, *service, *ui]
        forge:
          files: ["**/internal/forge/**", "!$test"]
          deny: [*agent, *stage, *bugbot, *service, *ui]
        agent:
          files: ["**/internal/agent/**", "!$test"]
          deny: [*stage, *bugbot, *service, *ui]
        stage:
          files: ["**/internal/stage/**", "!$test"]
          deny: [*bugbot, *service, *ui]
        bugbot:
          files: ["**/bugbot/*.go", "!**/cmd/bugbot/*.go", "!$test"]
          deny: [*service, *ui]
        service:
          files: ["**/internal/service/**", "!$test"]
          deny: [*ui]
        no-process:
          files: ["**/state/*.go", "**/internal/base/**", "**/internal/repo/source/*.go", "!$test"]
          deny:
            - { pkg: os/exec, desc: state and what it imports start no process }
            - *tools
        product:
          files: ["$all", "!$test", "!**/internal/testutil/**"]
          deny:
            - { pkg: github.com/bugbot/bugbot/internal/testutil, desc: it is for tests }
  exclusions:
    presets: [std-error-handling]
    rules:
      # An error may end in a sentence that tells the user what to do.
      - { linters: [revive], text: "^error-strings" }
      - { linters: [staticcheck], text: "^ST1005" }
      # It does not know the "embed" option of the JSON library.
      - { linters: [staticcheck], text: "^SA5008", path: ^state/ }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
