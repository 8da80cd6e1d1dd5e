package rules

import (
	"io/fs"
	"path/filepath"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/argv"
	"wicket/rules/facts"
	"wicket/rules/policy"
	"wicket/rules/shell"
)

// A site is the place where commands run: this machine, a container or
// another host. It is the shell reader's Host.
type site struct {
	*judgement
	where         string // empty for the session itself
	privateMounts bool
	wrapper       *invocation // the command that leads to a container or a host
	mounts        []mount
	shallow       bool // no deeper level will see what runs here
	// textOnly is set for a script that a running program hands to a shell. Each
	// of its commands will be judged as it starts, so only flows are judged now.
	textOnly bool
	lenient  bool // a path with holes is let by, even where no deeper level will see it
}

type mount struct {
	outside, inside string
	readOnly        bool
}

func (s *site) foreign() bool {
	return s.where == policy.WhereContainer || s.where == policy.WhereRemote
}

// onMachine returns where a path of the scope is on this machine, if it is.
func (s *site) onMachine(path string, writes bool) (string, bool) {
	if !s.foreign() {
		return path, true
	}
	var best mount
	clean := filepath.Clean(path)
	for _, m := range s.mounts {
		if files.Within(clean, m.inside) && len(m.inside) > len(best.inside) {
			best = m
		}
	}
	return best.outside + strings.TrimPrefix(clean, best.inside), best.inside != "" && (!writes || !best.readOnly)
}

func look[T any](s *site, path string, how func(string) (T, error)) (result T, err error) {
	path, ok := s.onMachine(path, false)
	if !ok || !shell.Known(path) {
		return result, fs.ErrNotExist
	}
	return how(path)
}

func (s *site) Stat(path string) (fs.FileInfo, error)  { return look(s, path, s.view.Stat) }
func (s *site) Lstat(path string) (fs.FileInfo, error) { return look(s, path, s.view.Lstat) }

// ReadFile never returns a secret file, whose content would end up in findings.
func (s *site) ReadFile(path string) ([]byte, error) {
	return look(s, path, func(path string) ([]byte, error) {
		if s.isSecret(path) {
			return nil, fs.ErrPermission
		}
		return s.view.ReadFile(path)
	})
}

func (s *site) isSecret(path string) bool {
	if !s.machine.MayBeSecret(filepath.Clean(path)) {
		return false
	}
	return flowOf(s.view.Apply(action.Effect{Op: action.Read, Target: path}, facts.Actor{Use: facts.Loads})) != 0
}

// The most folder entries that one judgement reads for globs and find.
const (
	maxListed        = 400_000
	maxListedQuickly = 1000
)

func (s *site) ReadDir(path string) ([]fs.DirEntry, error) {
	if s.exhausted() {
		return nil, shell.ErrTooMany
	}
	entries, err := look(s, path, s.view.ReadDir)
	s.listed += len(entries) + 8
	return entries, err
}

func (s *site) exhausted() bool {
	s.gaveUp = s.gaveUp || s.quick && s.listed > maxListedQuickly
	return s.gaveUp || s.listed > maxListed
}

// Redirect judges a file that the shell opens.
func (s *site) Redirect(cmd *shell.Command, op action.Op, path string) shell.Flow {
	c := &invocation{Command: cmd, scope: s}
	if op == action.Read {
		s.diff = nil
	}
	if socket, ok := cutAnyPrefix(path, "/dev/tcp/", "/dev/udp/"); ok {
		host, _, _ := strings.Cut(socket, "/")
		if op == action.Read {
			c.reach(action.Fetch, host)
		} else {
			c.reach(action.Send, host)
		}
	} else {
		c.touch(action.Effect{Op: op, Target: path, Recursive: op == action.Create && strings.HasSuffix(path, "/")}, facts.Unstated)
	}
	start := len(s.findings)
	s.weigh(c.outcomes, cmd)
	if sign := map[action.Op]string{action.Overwrite: " > ", action.Append: " >> "}[op]; sign != "" && len(cmd.Args) > 0 {
		for i := range s.findings[start:] {
			s.findings[start+i].Command += sign + shown(strings.TrimPrefix(path, cmd.Dir+"/"))
		}
	}
	s.thin(start)
	return c.flow
}

func cutAnyPrefix(text string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest, true
		}
	}
	return text, false
}

// Source returns the text of a sourced file. Of a .env file it gives the settings, with holes for secrets.
func (s *site) Source(cmd *shell.Command, path string) string {
	c := &invocation{Command: cmd, scope: s}
	c.touch(action.Effect{Op: action.Read, Target: path}, facts.Loads)
	s.weigh(c.outcomes, cmd)
	isSecret := c.flow&shell.FromSecret != 0
	isSettings := isSecret || s.machine.MayBeSecret(filepath.Clean(path)) && facts.HasOneSettingALine(path)
	if !isSettings || s.foreign() {
		text, _ := c.program(path)
		return text
	}
	s.loaded = s.loaded || isSecret
	var text strings.Builder
	for _, setting := range s.view.Dotenv(path) {
		name, value, _ := strings.Cut(setting, "=")
		if isSecret && shell.SecretName(name) {
			value = shell.Secret
		} else if isSecret {
			value = address.MaskPassword(value, shell.Secret)
		}
		s.sourced = append(s.sourced, name+"="+value)
		text.WriteString("export " + name + "=" + action.Quote([]string{value}) + "\n")
	}
	return text.String()
}

func flowOf(outcomes []facts.Outcome) shell.Flow {
	for i := range outcomes {
		if outcomes[i].Op == action.Read && outcomes[i].Tags.Any(facts.Secret|facts.Credential) {
			return shell.FromSecret
		}
	}
	return 0
}

// glob returns the paths that match a pattern with * and **.
func (s *site) glob(pattern string) []string {
	found := []string{""}
	for part := range strings.SplitSeq(strings.TrimPrefix(pattern, "/"), "/") {
		var next []string
		for i := 0; i < len(found); i++ {
			dir := found[i]
			if !argv.IsWild(part) {
				if _, err := s.Lstat(dir + "/" + part); err == nil {
					next = append(next, dir+"/"+part)
				}
				continue
			}
			if part == "**" {
				next = append(next, dir)
			}
			entries, _ := s.ReadDir(dir + "/")
			for _, entry := range entries {
				if path := dir + "/" + entry.Name(); part != "**" && argv.Match(part, entry.Name()) {
					next = append(next, path)
				} else if part == "**" && entry.IsDir() && entry.Name() != ".git" {
					found = append(found, path)
				}
			}
		}
		found = next
	}
	return found
}
