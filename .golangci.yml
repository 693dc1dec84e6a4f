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
        # Imports run one way: triggers <- angles <- state <- bugbot <- cmd.
        agent:
          files: ["**/bugbot/agent/*.go", "!$test"]
          allow: [$gostd]
        triggers:
          files: ["**/triggers/*.go", "!$test"]
          deny:
            - { pkg: os/exec, desc: triggers starts no process }
            - { pkg: github.com/bugbot/bugbot/angles, desc: angles imports triggers }
            - { pkg: github.com/bugbot/bugbot/state, desc: state imports triggers }
        data:
          files: ["**/angles/*.go", "**/state/*.go", "!$test"]
          deny:
            - { pkg: os/exec, desc: angles and state start no process }
            - { pkg: github.com/bugbot/bugbot/internal/proc, desc: angles and state start no process }
            - { pkg: github.com/bugbot/bugbot/bugbot, desc: the loop imports angles and state }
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
