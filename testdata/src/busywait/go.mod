module busywait.example

go 1.26
