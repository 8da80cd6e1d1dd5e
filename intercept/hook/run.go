package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"wicket/internal/action"
)

// A Start is an agent's command line and environment. Its own arguments begin at Argv[At].
type Start struct {
	Argv, Env []string
	At        int
}

func (s *Start) insert(words ...string) { s.Argv = slices.Insert(slices.Clone(s.Argv), s.At, words...) }

// Setenv replaces a variable.
func (s *Start) Setenv(name, value string) { s.Env = action.Setenv(s.Env, name, value) }

// Set replaces variables, each given as NAME=value.
func (s *Start) Set(settings []string) {
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		s.Setenv(name, value)
	}
}

// own returns the agent's arguments, up to any "--".
func (s *Start) own() []string {
	words := s.Argv[s.At:]
	if end := slices.Index(words, "--"); end >= 0 {
		return words[:end]
	}
	return words
}

// RunsModel is false of a command line that only manages the agent.
func (d *Dialect) RunsModel(start *Start) bool {
	return len(start.own()) == 0 || !slices.Contains(d.Run.Verbs, start.own()[0])
}

// Gap says why an agent that starts so will have no hooks, and how to change that. It is empty if it will have them.
// Where they are optional, they are not worth a slower start.
func (d *Dialect) Gap(start *Start, optional bool) string {
	if d.Run.Off != nil {
		if found := d.Run.Off.FindString(strings.Join(slices.Concat(start.own(), start.Env), "\n")); found != "" {
			return fmt.Sprintf("%q switches wicket's hooks off: start %s without it", strings.ReplaceAll(found, "\n", " "), d.Agent)
		}
	}
	switch {
	case d.Run.SettingsFlag+d.Run.SettingsVariable+d.Run.FolderFlag+d.Run.OverrideFlag+d.Run.PluginFlag+d.Run.PluginVariable == "" && !d.Installed():
		return fmt.Sprintf("%s takes hooks only from its own settings: run `wicket hook install %s`", d.Agent, d.Agent)
	case optional && d.wouldDownload() && hasNetwork() && !d.Installed():
		return fmt.Sprintf("a plugin would make %s wait for a download: it is added once %s has fetched that by itself", d.Agent, d.Agent)
	}
	return ""
}

func (d *Dialect) wouldDownload() bool {
	_, err := os.Stat(filepath.Join(d.Home(), d.Run.Awaits))
	return d.Run.Awaits != "" && err != nil
}

func hasNetwork() bool {
	interfaces, err := net.Interfaces()
	return err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp })
}

// AddForRun adds wicket's hooks to one start of an agent, beside the user's own. It may write a file in folder.
func (d *Dialect) AddForRun(start *Start, binary, folder string) error {
	argv := d.command(binary, true)
	switch run := d.Run; {
	case run.SettingsFlag != "":
		return d.addSettings(start, argv, filepath.Join(folder, "settings.json"))
	case run.SettingsVariable != "":
		return d.addSettingsFile(start, argv, filepath.Join(folder, "settings.json"))
	case run.FolderFlag != "":
		return d.addFolder(start, argv, filepath.Join(folder, "plugin"))
	case run.OverrideFlag != "":
		d.addOverrides(start, argv)
	case run.PluginFlag+run.PluginVariable != "":
		return d.addPlugin(start, argv, filepath.Join(folder, "wicket.js"))
	}
	return nil
}

// AddedForRun reports whether a start holds wicket's hooks, itself or in a file that it names and can read.
func (d *Dialect) AddedForRun(start *Start) bool {
	var settings struct{ Plugin []string }
	_ = json.Unmarshal([]byte(action.Getenv(start.Env, d.Run.PluginVariable)), &settings)
	return slices.ContainsFunc(slices.Concat(start.Argv[1:], settings.Plugin, []string{action.Getenv(start.Env, d.Run.SettingsVariable)}), func(word string) bool {
		if address, err := url.Parse(word); err == nil && address.Scheme == "file" {
			word = address.Path
		}
		text, _ := os.ReadFile(word)
		inFolder, _ := os.ReadFile(word + "/hooks.json")
		return strings.Contains(word+string(text)+string(inFolder), forRunFlag)
	})
}

// addSettings takes in the user's own use of the flag, since the agent reads only the last.
func (d *Dialect) addSettings(start *Start, argv []string, file string) error {
	flag, given := d.Run.SettingsFlag, ""
	for i := 0; i < len(start.own()); i++ {
		words, end := start.own(), i+1
		if value, attached := strings.CutPrefix(words[i], flag+"="); attached {
			given = value
		} else if words[i] == flag && end < len(words) {
			given, end = words[end], end+1
		} else {
			continue
		}
		start.Argv = slices.Delete(slices.Clone(start.Argv), start.At+i, start.At+end)
		i--
	}
	text, err := []byte(given), error(nil)
	if given != "" && !strings.HasPrefix(strings.TrimSpace(given), "{") {
		text, err = os.ReadFile(given)
	}
	if err == nil {
		text, err = d.withHooks(text, argv)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", flag, err)
	}
	start.insert(flag, file)
	return os.WriteFile(file, text, 0o600)
}

// addSettingsFile takes in the file that the agent would have read in its place.
func (d *Dialect) addSettingsFile(start *Start, argv []string, file string) error {
	replaced := cmp.Or(action.Getenv(start.Env, d.Run.SettingsVariable), d.Run.SettingsFile)
	text, err := readIfAny(replaced)
	if err == nil {
		text, err = d.withHooks(text, argv)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", replaced, err)
	}
	start.Setenv(d.Run.SettingsVariable, file)
	return os.WriteFile(file, text, 0o600)
}

func (d *Dialect) addFolder(start *Start, argv []string, folder string) error {
	hooks, err := d.withHooks(nil, argv)
	if err := errors.Join(err, os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	start.insert(d.Run.FolderFlag, folder)
	return errors.Join(
		os.WriteFile(filepath.Join(folder, "plugin.json"), []byte(`{"name":"wicket","hooks":"hooks.json"}`), 0o600),
		os.WriteFile(filepath.Join(folder, "hooks.json"), hooks, 0o600))
}

func (d *Dialect) withHooks(text []byte, argv []string) ([]byte, error) {
	s, err := parseSettings(text)
	for _, event := range d.events() {
		if err == nil {
			_, err = s.addHook(d.Lasting.Layout, event, d.handler(event, argv))
		}
	}
	if err != nil {
		return nil, err
	}
	s.root.Standardize()
	merged := map[string]json.RawMessage{}
	for _, layer := range [][]byte{s.root.Pack(), []byte(cmp.Or(d.Run.Settings, "{}"))} {
		if err := json.Unmarshal(layer, &merged); err != nil {
			return nil, err
		}
	}
	return json.Marshal(merged)
}

func (d *Dialect) addOverrides(start *Start, argv []string) {
	overrides := slices.Clone(d.Run.Overrides)
	var trusted []string
	for _, event := range d.events() {
		h := d.handler(event, argv)
		key, hash := h.trust("/<session-flags>/config.toml", event, 0)
		overrides = append(overrides, fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, event, encode(h.Command), h.Timeout))
		trusted = append(trusted, fmt.Sprintf("%s={trusted_hash=%q}", encode(key), hash))
	}
	for _, override := range append(overrides, "hooks.state={"+strings.Join(trusted, ",")+"}") {
		start.insert(d.Run.OverrideFlag, override)
	}
}

// KeepPath makes the agent's commands see the PATH that it is started with.
func (d *Dialect) KeepPath(start *Start) {
	if d.Run.PathOverride != "" {
		start.insert(d.Run.OverrideFlag, d.Run.PathOverride+"="+encode(action.Getenv(start.Env, "PATH")))
	}
}

func (d *Dialect) addPlugin(start *Start, argv []string, file string) error {
	if d.Run.PluginFlag != "" {
		start.insert(d.Run.PluginFlag, file)
		return os.WriteFile(file, d.plugin(argv), 0o600)
	}
	s, err := parseSettings([]byte(action.Getenv(start.Env, d.Run.PluginVariable)))
	var plugins *hujson.Array
	if err == nil {
		plugins, err = member(s.root.Value.(*hujson.Object), "plugin", &hujson.Array{}, 1)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", d.Run.PluginVariable, err)
	}
	plugins.Elements = append(plugins.Elements, hujson.Value{Value: hujson.String((&url.URL{Scheme: "file", Path: file}).String())})
	start.Setenv(d.Run.PluginVariable, string(s.text()))
	if name, value, _ := strings.Cut(d.Run.Hurry, "="); name != "" && action.Getenv(start.Env, name) == "" {
		start.Setenv(name, value)
		start.Setenv("WICKET_HURRIED", name)
	}
	return os.WriteFile(file, d.plugin(argv), 0o600)
}
