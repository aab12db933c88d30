module gmplint.example/gmplint/corpus

go 1.26.0

require gmplint.example/gmplint v0.0.0

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	golang.org/x/exp/typeparams v0.0.0-20231108232855-2478ac86f678 // indirect
	golang.org/x/mod v0.43.0 // indirect
	golang.org/x/text v0.41.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
	honnef.co/go/tools v0.8.2 // indirect
)

replace gmplint.example/gmplint => ../
