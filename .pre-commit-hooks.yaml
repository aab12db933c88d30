# gmplint is given the changed files and lints their whole packages and the
# importers of those, in whatever modules they are. One process must get all the names: two could report, or
# fix, the same package.
- id: gmplint
  name: gmplint
  description: Find Go code that starves the scheduler or loses a goroutine's work.
  entry: gmplint -importers
  language: golang
  types: [go]
  exclude: &not-built (^|/)(vendor|testdata)/|(^|/)[._]
  require_serial: true
- id: gmplint-fix
  name: gmplint -fix
  description: Apply gmplint's safe fixes, and report what is left.
  entry: gmplint -importers -fix
  language: golang
  types: [go]
  exclude: *not-built
  require_serial: true
