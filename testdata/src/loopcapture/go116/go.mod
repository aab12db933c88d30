module example.com/go116
