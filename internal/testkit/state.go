package testkit

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/ncruces/go-sqlite3/driver" // to compare databases by their rows
)

// A State is what a scene's home holds: each file, and each repository's refs, index and stashes.
type State map[string]string

// unrecorded folders are those that wicket makes no promise about, and its own.
var unrecorded = []string{".git", ".bare", ".cache", ".npm", "__pycache__", "node_modules", "wicket"}

const gitState = `export GIT_OPTIONAL_LOCKS=0; set +e
git for-each-ref refs/heads refs/tags; git symbolic-ref -q HEAD; git rev-parse HEAD
git ls-files -s; git stash list --format=%H; git fsck --no-dangling >/dev/null 2>&1; echo $?`

// State reads the scene's home.
func (s *Scene) State() State {
	s.t.Helper()
	state := State{}
	_ = filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, s.Home)
		switch {
		case err != nil || strings.HasSuffix(name, "-wal") || strings.HasSuffix(name, "-shm") || strings.HasSuffix(name, "-journal"):
		case slices.Contains(unrecorded, entry.Name()):
			if entry.Name() == ".git" {
				state[name] = s.Shell("cd '" + filepath.Dir(path) + "'; " + gitState)
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() || !strings.HasPrefix(name, "/."):
			state[name] = s.fingerprint(path)
		}
		return nil
	})
	return state
}

// Differences names what is not the same in another state.
func (state State) Differences(other State) (differences []string) {
	all := maps.Clone(state)
	maps.Copy(all, other)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if state[name] != other[name] {
			differences = append(differences, fmt.Sprintf("%s: %q became %q", name, state[name], other[name]))
		}
	}
	return differences
}

func (s *Scene) fingerprint(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	if !info.Mode().IsRegular() {
		target, _ := os.Readlink(path)
		return info.Mode().String() + target
	}
	content, _ := os.ReadFile(path)
	if bytes.HasPrefix(content, []byte("SQLite format 3\x00")) {
		content = []byte(s.rows(path))
	}
	if len(content) < 200 {
		return fmt.Sprintf("%s %s", info.Mode(), content)
	}
	return fmt.Sprintf("%s %x", info.Mode(), sha256.Sum256(content))
}

// rows reads a copy of a database, since opening it would fold its journal in.
func (s *Scene) rows(path string) string {
	folder := s.t.TempDir()
	for _, suffix := range []string{"", "-wal", "-journal"} {
		if content, err := os.ReadFile(path + suffix); err == nil {
			_ = os.WriteFile(folder+"/db"+suffix, content, 0o600)
		}
	}
	db, err := sql.Open("sqlite3", folder+"/db")
	if err != nil {
		return err.Error()
	}
	defer db.Close()
	all := query(db, "pragma integrity_check")
	for _, table := range query(db, "select name from sqlite_master where type = 'table' order by 1") {
		all = append(append(all, table), query(db, "select * from "+table)...)
	}
	return strings.Join(all, " ")
}

func query(db *sql.DB, text string) (values []string) {
	rows, err := db.Query(text)
	if err != nil {
		return []string{err.Error()}
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	for rows.Next() {
		row := make([]any, len(columns))
		for i := range row {
			row[i] = new(sql.NullString)
		}
		_ = rows.Scan(row...)
		for _, value := range row {
			values = append(values, value.(*sql.NullString).String)
		}
	}
	if err := rows.Err(); err != nil {
		values = append(values, err.Error())
	}
	return values
}
