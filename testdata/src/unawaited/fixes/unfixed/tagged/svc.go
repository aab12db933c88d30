//go:build svc

package main

import "sync"

func init() { work(new(sync.WaitGroup)) }
