package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"wicket/internal/files"
	"wicket/internal/plain"
	"wicket/internal/session"
	"wicket/probe"
	"wicket/rules"
)

func init() { register(newScan) }

const scanBuffer = 2 << 20

// exitMarked is the status of a scan that found something.
const exitMarked exitStatus = 1

func newScan() *cobra.Command {
	var jsonl, fetched bool
	var options rules.Options
	cmd := &cobra.Command{
		Use:     "scan [FILE…]",
		Short:   "Copy text, marking what tries to instruct an agent",
		GroupID: groupGuard,
		Long: "Copies each file, or standard input, to standard output with the probe's marks.\n" +
			"What matched, and why, goes to standard error. Exits 1 if anything is suspect.",
		RunE: func(_ *cobra.Command, files []string) error {
			s, err := newScanner(options)
			if err != nil {
				return err
			}
			if fetched {
				s.origin = probe.Fetched
			}
			if jsonl {
				return s.each(files, s.answer)
			}
			return s.each(files, s.copy)
		},
	}
	ruleFlags(cmd, &options)
	cmd.Flags().BoolVar(&jsonl, "jsonl", false, `read {"id","text"} lines and answer each with {"id","suspect"}`)
	cmd.Flags().BoolVar(&fetched, "fetched", false, "judge the text as a page or message from a stranger, which is stricter")
	return cmd
}

type scanner struct {
	probe  *probe.Probe
	voice  func() []string
	origin probe.Origin
	buffer []byte
	marked bool
}

func newScanner(options rules.Options) (*scanner, error) {
	engine, err := rules.Open(options)
	if err != nil {
		return nil, err
	}
	p, err := probe.New(engine.Settings().Probe)
	return &scanner{probe: p, voice: sync.OnceValue(session.Voice(engine)), buffer: make([]byte, scanBuffer)}, err
}

// each scans every file, going on past one that fails.
func (s *scanner) each(files []string, scan func(name string, in io.Reader) error) error {
	if len(files) == 0 {
		files = []string{"-"}
	}
	failed := false
	for _, name := range files {
		if err := scanFile(name, scan); err != nil {
			say("%v", err)
			failed = true
		}
	}
	switch {
	case failed:
		return exitStatus(exitUsage)
	case s.marked:
		return exitMarked
	}
	return nil
}

func scanFile(name string, scan func(name string, in io.Reader) error) error {
	if name == "-" {
		return scan("stdin", os.Stdin)
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return scan(name, file)
}

func (s *scanner) copy(name string, in io.Reader) error {
	w := s.probe.Writer(os.Stdout, probe.Options{Voice: s.voice, Origin: s.origin, Decode: files.TextWriter, OnHit: func(f probe.Finding) {
		s.marked = true
		if f.Disguise != "" {
			f.Reason += " It was disguised with " + f.Disguise + "."
		}
		say("%s:%d: %s: %s\n    %s", plain.Line(name), f.Line, f.Rule, f.Reason, f.Excerpt)
	}})
	// The probe spreads a large write over the cores. The wrapper hides a file's WriteTo, which would write 32 KB at a time.
	_, err := io.CopyBuffer(w, struct{ io.Reader }{in}, s.buffer)
	return errors.Join(err, w.Close())
}

// answer replies to each line as it comes, so a program can hold a dialogue.
func (s *scanner) answer(name string, in io.Reader) error {
	lines, out := bufio.NewReaderSize(files.TextReader(in), 1<<16), json.NewEncoder(os.Stdout)
	var faults []error
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if len(bytes.TrimSpace(line)) > 0 {
			reply := s.replyTo(line)
			if reply.Error != "" && len(faults) < 10 {
				faults = append(faults, fmt.Errorf("%s:%d: %s", name, number, reply.Error))
			}
			if err := out.Encode(reply); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return errors.Join(faults...)
		} else if err != nil {
			return err
		}
	}
}

type scanReply struct {
	ID      json.RawMessage `json:"id"`
	Suspect *bool           `json:"suspect,omitempty"`
	Error   string          `json:"error,omitempty"`
}

func (s *scanner) replyTo(line []byte) scanReply {
	var row struct {
		ID   json.RawMessage
		Text *string
	}
	if err := json.Unmarshal(line, &row); err != nil || row.Text == nil {
		return scanReply{ID: row.ID, Error: `not a row to scan: write one {"id":…,"text":"…"} object a line`}
	}
	w := s.probe.Writer(io.Discard, probe.Options{Voice: s.voice, Origin: s.origin})
	_, _ = io.WriteString(w, *row.Text)
	_ = w.Close()
	return scanReply{ID: row.ID, Suspect: new(w.Hits() > 0)}
}
