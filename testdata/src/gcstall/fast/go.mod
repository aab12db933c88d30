module other.example/fast

go 1.26
