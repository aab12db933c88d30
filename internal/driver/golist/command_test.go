package golist

import (
	"strings"
	"testing"
)

func TestToolchainMustNotBeNewer(t *testing.T) {
	for toolchain, refused := range map[string]bool{
		"go1.25.3": false, "go1.26.99": false, "go1.26.1 X:jsonv2": false, "go1.26.1-X:jsonv2": false,
		"go1.27rc1": true, "go1.27.3": true, "devel go1.28-abcdef Mon Jan 4": true,
	} {
		err := CheckToolchain(toolchain, "go1.26.8")
		advice := "install it again with GOTOOLCHAIN=" + toolchain
		if strings.HasPrefix(toolchain, "devel") {
			advice = "install it again with GOTOOLCHAIN=local"
		}
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: got %v", toolchain, err)
		}
	}
}
