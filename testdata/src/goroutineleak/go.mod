module example.com/goroutineleak

go 1.25

require github.com/spf13/cobra v1.0.0

replace github.com/spf13/cobra => ./thirdparty/cobra
