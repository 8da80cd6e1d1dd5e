// Wicket guards a coding agent: it judges what the agent runs, asks a person
// when something could really be lost, and marks output that tries to instruct it.
package main

import "os"

func main() {
	os.Exit(report(newRoot().Execute()))
}
