package standin

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// ForwardSignals hands over each signal that was meant for the program that this process stands for.
func ForwardSignals(forward func(syscall.Signal)) {
	received := make(chan os.Signal, 8)
	for _, sig := range []syscall.Signal{
		syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGWINCH,
	} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(received, sig)
		}
	}
	for sig := range received {
		forward(sig.(syscall.Signal))
	}
}

// EndAs ends this process the way that another ended: by its status or its signal.
func EndAs(status syscall.WaitStatus) {
	if !status.Signaled() {
		os.Exit(status.ExitStatus())
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	raise(status.Signal())
	os.Exit(128 + int(status.Signal()))
}

func wait(pid int) (syscall.WaitStatus, error) {
	for {
		var status syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status, err
		}
	}
}
