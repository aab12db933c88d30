version: "2"
linters:
  enable: [gmplint]
  settings:
    custom:
      gmplint:
        type: module
        description: Finds code that starves the scheduler or loses a goroutine's work.
        settings: # all are optional
          checks: [default]
          options:
            tightloop: {all: false}
issues:
  # By default golangci-lint shows one issue a line, and three with the same text.
  uniq-by-line: false
  max-same-issues: 0
