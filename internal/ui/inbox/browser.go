package inbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// OpenBrowser shows a link in the person's browser. Any process can read another's
// arguments, so the browser is given a file in the private folder, which leads on to the link.
func OpenBrowser(link, privateDir string) error {
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	} else if os.Getenv("BROWSER")+os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return nil
	}
	path := filepath.Join(privateDir, "inbox.html")
	page := fmt.Sprintf(`<!doctype html><title>wicket</title><meta http-equiv="refresh" content="0; url=%s"><a href="%[1]s">Open the inbox</a>`, link)
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		return err
	}
	cmd := exec.Command(cmp.Or(os.Getenv("BROWSER"), opener), path)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C ends the inbox, not the browser
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}
