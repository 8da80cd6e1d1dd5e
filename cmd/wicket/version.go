package main

import (
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by the linker in a release.
var version string

func versionText() string { return versionNumber() + " " + runtime.GOOS + "/" + runtime.GOARCH }

// versionNumber falls back on what Go recorded of the checkout.
func versionNumber() string {
	number := version
	if number == "" {
		number = "devel"
		if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
			number = info.Main.Version[1:]
		}
	}
	return number
}
