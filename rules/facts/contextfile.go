package facts

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/internal/places"
	"wicket/rules/facts/repo"
)

// A ContextSource says where a tool keeps what it is pointed at.
type ContextSource struct {
	Name      string            `toml:"name"`  // as in the selector state.NAME
	Title     string            `toml:"title"` // "AWS profile"
	Kind      action.TargetKind `toml:"kind"`
	Variables []string          `toml:"variables"`
	Files     []string          `toml:"files"` // the first whose variables are set counts
	Key       string            `toml:"key"`   // a dotted path into the file; without one, its whole text
}

// ContextNames lists the contexts that a selector may name.
func (k *Knowledge) ContextNames() []string {
	names := []string{"kube", "gcloud", "azure", "docker", "repository", "database", "dotenv-database"}
	for _, source := range k.Contexts {
		names = append(names, source.Name)
	}
	return names
}

func (l *contextSearch) described(source *ContextSource) Context {
	for _, written := range source.Files {
		path := places.Expand(written, l.env)
		if path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(l.dir, path)
		}
		text, _ := files.ReadText(path)
		l.try(valueAt(text, source.Key), l.Short(path))
		break
	}
	return l.result(cmp.Or(source.Kind, action.Account), cmp.Or(source.Title, source.Name+" context"), "")
}

// valueAt reads a key of a TOML, JSON, YAML or INI file.
func valueAt(text, key string) string {
	if key == "" {
		return text
	}
	var value any
	if _, err := toml.Decode(text, &value); err != nil {
		_ = yaml.Unmarshal([]byte(text), &value)
	}
	for name := range strings.SplitSeq(key, ".") {
		table, _ := value.(map[string]any)
		value = table[name]
	}
	if value == nil {
		return repo.ParseConfig(text).Get(repo.Key(key))
	}
	return fmt.Sprint(value)
}
