module gmplint.example/gmplint/benchmark

go 1.26.0
