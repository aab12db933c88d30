module example.com/go126

go 1.26.0

require (
	example.org/await v1.0.0
	golang.org/x/sync v0.25.0
)

// Having a version, it counts as a dependency.
replace example.org/await => ./thirdparty/await
