//go:build integration

package clash

func runtime() {}
