//go:build agents || suites

package fieldtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"wicket/internal/testkit"
)

// The model's address is the same in every network namespace.
const (
	modelAddress = "127.0.0.1:8642"
	modelURL     = "http://" + modelAddress
	handoverFD   = 3
)

// isolate makes cmd start as the user, with only a loopback interface, an empty /tmp, and the file passwd in top as /etc/passwd.
// The folders top and programs stay in sight.
// Once cmd has started, the function that it returns yields the socket on which its model is expected.
func isolate(t *testing.T, cmd *exec.Cmd, u user, top, programs string) func() net.Listener {
	t.Helper()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	ours, theirs := os.NewFile(uintptr(pair[0]), "handover"), os.NewFile(uintptr(pair[1]), "handover")
	needed := strings.Join([]string{top, filepath.Dir(cmd.Path), programs}, ":")
	cmd.Args = namespaceMaker.Argv(t, append([]string{strconv.Itoa(u.id), needed}, cmd.Args...)...)
	cmd.Path, cmd.ExtraFiles = cmd.Args[0], []*os.File{theirs}
	return func() net.Listener {
		defer ours.Close()
		must(t, theirs.Close())
		listener, err := receiveListener(pair[0])
		if err != nil {
			t.Fatalf("no namespace for the agent (are user namespaces allowed here?): %v", err)
		}
		return listener
	}
}

// namespaceMaker is a process of its own since a Go program cannot move itself into a user namespace.
var namespaceMaker = testkit.NewRole("make-namespaces", func(args []string) error {
	id, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	users := []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}}
	groups := []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}}
	if os.Getuid() == 0 {
		users = []syscall.SysProcIDMap{{Size: 1 << 16}}
		groups = users
	}
	runtime.LockOSThread() // the child is killed when this thread ends
	cmd := exec.Command(os.Args[0], append([]string{os.Args[1], string(namespaceFitter)}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdin, os.Stdout, os.Stderr, []*os.File{os.NewFile(handoverFD, "handover")}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: users, GidMappings: groups, GidMappingsEnableSetgroups: os.Getuid() == 0,
		AmbientCaps: []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN}, Pdeathsig: unix.SIGKILL,
	}
	return relayStatus(cmd)
})

// namespaceFitter is process 1 of the namespaces, so nothing that the agent starts outlives it.
var namespaceFitter = testkit.NewRole("fit-namespaces", func(args []string) error {
	id, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	runtime.LockOSThread() // capabilities belong to a thread
	// No mount made here may reach the machine's own.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	needed := strings.FieldsFunc(args[1], func(r rune) bool { return r == ':' })
	if err := errors.Join(
		emptyTmp(needed),
		unix.Mount(filepath.Join(needed[0], "passwd"), "/etc/passwd", "", unix.MS_BIND, ""),
		unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""),
		raiseLoopback(), sendListener(),
		unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0),
	); err != nil {
		return err
	}
	cmd := exec.Command(args[2], args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return relayStatus(user{id: id}.runs(cmd))
})

// emptyTmp hides all of /tmp but the needed folders: agents keep folders there by user id, which runs would share.
func emptyTmp(needed []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	folders := make([]*os.File, len(needed))
	for i, path := range needed {
		folders[i], err = os.Open(path)
		if err != nil {
			return err
		}
		defer folders[i].Close()
	}
	if err := unix.Mount("none", "/tmp", "tmpfs", 0, ""); err != nil {
		return err
	}
	for i, path := range needed {
		source := fmt.Sprint("/proc/self/fd/", folders[i].Fd())
		if err := errors.Join(os.MkdirAll(path, 0o755), unix.Mount(source, path, "", unix.MS_BIND|unix.MS_REC, "")); err != nil {
			return err
		}
	}
	return os.Chdir(dir)
}

func relayStatus(cmd *exec.Cmd) error {
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	os.Exit(cmd.ProcessState.ExitCode())
	return nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func sendListener() error {
	defer unix.Close(handoverFD)
	listener, err := net.Listen("tcp", modelAddress)
	if err != nil {
		return err
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Sendmsg(handoverFD, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0)
}

func receiveListener(socket int) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, fmt.Errorf("no socket was handed over: %w", errors.Join(err, net.ErrClosed))
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fds[0]), "model")
	defer file.Close()
	return net.FileListener(file)
}
