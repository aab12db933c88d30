package repro

// kinds holds the experiment of each check.
var kinds = map[string]kind{}
