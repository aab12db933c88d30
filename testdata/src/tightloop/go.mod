module tightloop.example

go 1.26
