# goreleaser release --snapshot --clean
version: 2
project_name: belay

before:
  hooks:
    - go run ./internal/gendocs package bin/package
    - sh -c 'gzip -9n bin/package/man/*.1'

builds:
  - main: ./cmd/belay
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X belay/internal/version.Version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README*
      - CHANGELOG*
      - docs/*
      - { src: bin/package/completions/*, dst: completions }
      - { src: bin/package/man/*, dst: man }

nfpms:
  - formats: [deb]
    maintainer: The belay project
    section: devel
    description: |-
      Get a coding agent through a Markdown plan
      The agent does the work; belay picks the step, runs the checks, marks the
      plan and makes one verified commit per phase.
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - { src: bin/package/completions/belay.bash, dst: /usr/share/bash-completion/completions/belay }
      - { src: bin/package/completions/belay.zsh, dst: /usr/share/zsh/vendor-completions/_belay }
      - { src: bin/package/completions/belay.fish, dst: /usr/share/fish/vendor_completions.d/belay.fish }
      - { src: bin/package/man/*, dst: /usr/share/man/man1/ }
      - { src: docs/*.md, dst: /usr/share/doc/belay/ }

snapshot:
  version_template: "0.1.0-snapshot.{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
