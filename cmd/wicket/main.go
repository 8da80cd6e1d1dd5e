// Wicket guards a coding agent: it judges what the agent runs, asks a person
// when something could really be lost, and marks output that tries to instruct it.
//
// Go would else read the cgroup files at every start, and wicket starts for many tool calls:
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"os"
	"runtime"

	"wicket/intercept/shim"
	"wicket/intercept/standin"
	"wicket/intercept/wire"
	"wicket/internal/doctor"
	"wicket/internal/launch"
	"wicket/internal/places"
)

// The supervisor reaps orphans on the main thread. A hook is spared the lock, which starts one more thread.
func init() {
	if !isHookCall(os.Args) {
		runtime.LockOSThread()
	}
}

func main() {
	if session := wire.Knock(wire.TaskDoor); session != nil {
		var task standin.Task
		if _, err := session.Receive(&task); err != nil {
			os.Exit(report(err))
		}
		standin.Run(session, task, os.Args, os.Environ())
	}
	shim.Run(os.Args)
	if doctor.IsCanary(os.Args) {
		os.Exit(report(doctor.Sing(os.Args)))
	}
	if err := places.EnsureHome(); err != nil {
		os.Exit(report(err)) // to an agent, a hook's status 2 is a refusal
	}
	if isHookCall(os.Args) {
		os.Exit(callHook(os.Args[2], os.Args[3:]))
	}
	if len(os.Args) > 3 && os.Args[1] == launch.SupervisorFlag {
		os.Exit(report(launch.Supervise(os.Args[2:])))
	}
	runtime.UnlockOSThread()
	os.Exit(report(newRoot().Execute()))
}
