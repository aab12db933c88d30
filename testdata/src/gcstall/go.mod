module gcstall.example/gcstall

go 1.26

require other.example/fast v0.0.0

replace other.example/fast => ./fast
