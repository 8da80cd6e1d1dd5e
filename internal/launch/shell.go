package launch

import (
	"io"
	"os"

	"wicket/internal/files"
	"wicket/internal/session"
	"wicket/probe"
	"wicket/rules"
	"wicket/rules/argv"
)

// probeShell marks the output of an interactive shell, which makes no tool calls to relay.
func (f *front) probeShell() error {
	if _, isScript := argv.Script(f.Argv[0], f.Argv); isScript || !argv.IsShell(f.Argv[0]) {
		return nil
	}
	engine, err := rules.Open(rules.Options{Dir: f.Dir, Env: os.Environ(), Workspaces: f.Workspaces, Files: f.RuleFiles})
	if err != nil {
		return err
	}
	marker, err := probe.New(engine.Settings().Probe)
	if err != nil {
		return err
	}
	f.host.Annotate(func(screen io.Writer) io.Writer {
		return marker.Writer(screen, probe.Options{Voice: session.Voice(engine), Decode: files.TextWriter, OnHit: func(hit probe.Finding) {
			_ = f.supervisor.Send(message{Marked: &hit})
		}})
	})
	return nil
}
