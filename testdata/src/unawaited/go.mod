module example.com/unawaited

go 1.26.0

require (
	example.org/pool v1.0.0
	github.com/spf13/cobra v1.0.0
	github.com/urfave/cli/v2 v2.0.0
	golang.org/x/sync v0.25.0
)

// Stand-ins with the same names. Having a version, they count as dependencies.
replace (
	example.org/pool => ./thirdparty/pool
	github.com/spf13/cobra => ./thirdparty/cobra
	github.com/urfave/cli/v2 => ./thirdparty/cli
)
