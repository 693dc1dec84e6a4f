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
        # Imports run one way:
        # agent, triggers <- angles <- state <- the stages <- bugbot <- the callers of its API <- cmd.
        agent:
          files: ["**/bugbot/agent/*.go", "!$test"]
          allow: [$gostd]
        triggers:
          files: ["**/triggers/*.go", "!$test"]
          allow: [$gostd]
        angles:
          files: ["**/angles/*.go", "!$test"]
          allow: [$gostd, github.com/bugbot/bugbot/triggers]
        state:
          files: ["**/state/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/bugbot/bugbot/angles
            - github.com/bugbot/bugbot/triggers
            - github.com/bugbot/bugbot/internal/source
            - github.com/bugbot/bugbot/internal/userdirs
          deny:
            - { pkg: github.com/bugbot/bugbot/, desc: state lies below the stages }
        no-process:
          files: ["**/{triggers,angles,state}/*.go", "**/internal/{source,userdirs,redact}/*.go", "!$test"]
          deny:
            - { pkg: os/exec, desc: state and what it imports start no process }
            - { pkg: github.com/bugbot/bugbot/internal/proc, desc: state and what it imports start no process }
        below-the-api:
          files: ["$all", "!$test", "!**/cmd/bugbot/*.go", "!**/internal/{render,report,dashboard,lsp,patrol,worker,doctor,demo}/**"]
          deny:
            - { pkg: github.com/bugbot/bugbot/bugbot$, desc: only cmd and the callers of the API import it }
            - { pkg: github.com/bugbot/bugbot/internal/render, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/report, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/dashboard, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/lsp, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/patrol, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/worker, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/doctor, desc: it lies above package bugbot }
            - { pkg: github.com/bugbot/bugbot/internal/demo, desc: it lies above package bugbot }
        product:
          files: ["$all", "!$test", "!**/internal/{testenv,fakeagent,fakegithub,mockmodel,agents/contract}/**"]
          deny:
            - { pkg: github.com/bugbot/bugbot/internal/testenv, desc: it is for tests }
            - { pkg: github.com/bugbot/bugbot/internal/fakeagent, desc: it is for tests }
            - { pkg: github.com/bugbot/bugbot/internal/fakegithub, desc: it is for tests }
            - { pkg: github.com/bugbot/bugbot/internal/mockmodel, desc: it is for tests }
            - { pkg: github.com/bugbot/bugbot/internal/agents/contract, desc: it is for tests }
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
