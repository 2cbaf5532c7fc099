version: "2"

run:
  build-tags: [agents, browser, crash]

linters:
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupword
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - mirror
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        start-up:
          deny:
            - pkg: github.com/alecthomas/chroma
              desc: it slows every start, and the hook starts on every tool call
            - pkg: github.com/charmbracelet/glamour
              desc: it slows every start, and the hook starts on every tool call
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: early-return
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    staticcheck:
      # ST1005 wants errors in lower case. Many of ours are sentences for the user.
      checks: [all, -ST1005, -QF1008]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [dupword]

formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: belay # or, having no dot, it is taken for the standard library

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
