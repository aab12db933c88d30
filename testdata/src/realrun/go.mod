module example.com/realrun

go 1.26
