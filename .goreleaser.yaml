version: 2
project_name: bugbot

before:
  hooks:
    - make completions

builds:
  - main: ./cmd/bugbot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files:
      - README.md
      - docs/*
      - src: bin/completions/*
        dst: completions
        strip_parent: true

nfpms:
  - formats: [deb]
    maintainer: The bugbot authors
    description: Hunts bugs with coding agents until the code is demonstrably clean
    section: devel
    dependencies: [git]
    contents:
      - src: bin/completions/bugbot.bash
        dst: /usr/share/bash-completion/completions/bugbot
      - src: bin/completions/bugbot.zsh
        dst: /usr/share/zsh/vendor-completions/_bugbot
      - src: bin/completions/bugbot.fish
        dst: /usr/share/fish/vendor_completions.d/bugbot.fish
      - src: README.md
        dst: /usr/share/doc/bugbot/README.md
      - src: docs/*.md
        dst: /usr/share/doc/bugbot/docs/

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: install.sh

release:
  disable: true
