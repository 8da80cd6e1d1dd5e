// Package fieldtest uses the real binary as people do, with real tools and real agents.
//
//	go test ./internal/fieldtest/...                everyday work with git, make, gcc, go, sed and python
//	go test -tags work ./internal/fieldtest/...     also work that needs the npm registry and the Go module proxy
//	go test -tags agents ./internal/fieldtest/...   also the real agents, against a scripted model and with no network
//	go test -tags suites ./internal/fieldtest/...   also the tests of Go, CPython and Node, with and without wicket
//
// With the tags agents and packages, TestPackages builds, installs and upgrades the deb, the rpm and the archive. It needs root.
//
// Agents are looked for in $WICKET_AGENTS/NAME/node_modules/.bin, where install-agents puts them, then on PATH.
package fieldtest
