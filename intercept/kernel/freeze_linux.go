package kernel

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

func (k *contact) lives() bool {
	_, err := os.Readlink(k.inProc("cwd")) // which a process that has died lacks, reaped or not
	return err == nil
}

// freeze stops the caller's threads, unseen by its parent, if a decision takes long: a resolver gives up within seconds, and a person takes longer.
func (k *contact) freeze() (thaw func()) {
	const patience, forTheAnswer = 500 * time.Millisecond, 300 * time.Millisecond
	decided := make(chan struct{})
	timer := time.AfterFunc(patience, func() {
		runtime.LockOSThread() // a tracer is a thread
		defer runtime.UnlockOSThread()
		var frozen []int
		var thawed atomic.Bool
		threads, _ := os.ReadDir(k.inProc("task"))
		for _, thread := range threads {
			tid, _ := strconv.Atoi(thread.Name())
			if traced := k.tracerOf(tid); traced != nil {
				traced.frozen.Store(&thawed)
				_ = unix.Tgkill(k.pid, tid, unix.SIGSTOP)
			} else if unix.PtraceSeize(tid) == nil {
				_ = unix.PtraceInterrupt(tid)
				frozen = append(frozen, tid)
			}
		}
		<-decided
		time.Sleep(forTheAnswer)
		thawed.Store(true)
		unfreeze(frozen)
	})
	return func() {
		timer.Stop()
		close(decided)
	}
}

// unfreeze lets each thread go as soon as it has stopped or died. None is waited for, since one may
// be held for a decision, and the death of a process's first thread is told only after the others'.
func unfreeze(frozen []int) {
	for {
		frozen = slices.DeleteFunc(frozen, func(tid int) bool {
			var status unix.WaitStatus
			changed, err := unix.Wait4(tid, &status, unix.WALL|unix.WNOHANG, nil)
			if changed != tid || !status.Stopped() {
				return changed == tid || errors.Is(err, unix.ECHILD)
			}
			var pending unix.Signal
			if int(status>>16) != unix.PTRACE_EVENT_STOP {
				pending = status.StopSignal()
			}
			return ptrace(unix.PTRACE_DETACH, tid, uintptr(pending)) == nil
		})
		if len(frozen) == 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// keepStopped is freeze for a thread that has a tracer already. It gives up if the thread is killed.
func (t *tracer) keepStopped(thawed *atomic.Bool) {
	for !thawed.Load() {
		var news unix.Siginfo
		if unix.Waitid(unix.P_PID, t.tid, &news, unix.WSTOPPED|unix.WEXITED|unix.WALL|unix.WNOHANG|unix.WNOWAIT, nil) != nil || news.Signo != 0 {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	_ = ptrace(unix.PTRACE_CONT, t.tid, 0)
}
