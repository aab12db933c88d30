module example.com/stucklock

go 1.25
