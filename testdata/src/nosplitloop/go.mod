module nosplitloop.example

go 1.26
