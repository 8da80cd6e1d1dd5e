// Package repo reads a git repository's index, ignore files, configuration and
// refs without starting git. Each file is parsed once and checked by stat on
// every use, so answers are fast and never stale.
package repo

import (
	"path/filepath"
	"strings"

	"wicket/internal/files"
)

// A Reader opens repositories and holds what was read from them. It is safe for concurrent use.
type Reader struct {
	*caches
	env         []string
	mayStartGit func() bool
	folders     *Folders
	isOfMoment  bool // it serves one judgement
}

type caches struct {
	glances files.Cache[glance]
	lines   files.Cache[string]
	configs files.Cache[Config]
	ignores files.Cache[[]ignoreRule]
	indexes files.Cache[*Index]
	listed  files.Cache[*Index] // split indexes, as git put them together
	packed  files.Cache[map[string]string]
	linked  files.Cache[[]string]
}

// NewReader returns a Reader that finds the user's own git files through env.
func NewReader(env []string) *Reader {
	return &Reader{&caches{}, env, func() bool { return true }, &Folders{}, false}
}

// Asking returns a Reader with the same caches that starts git only when allowed to, and keeps what it finds of folders in its own place.
func (r *Reader) Asking(allowed func() bool, folders *Folders) *Reader {
	return &Reader{r.caches, r.env, allowed, folders, true}
}

// A Repo is one worktree of a repository.
type Repo struct {
	Top    string // empty for a bare repository
	GitDir string // empty for a folder without git
	Common string // the git folder that all worktrees share
	reader *Reader
}

// At returns the repository whose top level is dir, or nil.
func (r *Reader) At(dir string) *Repo {
	found, _ := r.Glance(dir)
	return found
}

type glance struct {
	repo    *Repo
	alone   bool
	pointer string // where a .git file leads
}

// Glance is At, and from the same one stat says if the repository is sure to have no other worktree.
func (r *Reader) Glance(dir string) (found *Repo, alone bool) {
	var seen glance
	if r.isOfMoment {
		seen = r.folders.tops.Get(dir, func() glance { return r.glanceAt(dir) })
	} else {
		seen = r.glanceAt(dir)
	}
	if seen.repo == nil {
		return nil, false
	}
	own := *seen.repo
	own.reader = r
	return &own, seen.alone
}

func (r *Reader) glanceAt(dir string) glance {
	seen := r.glances.Get(files.Join(dir, ".git"), func(gitDir string) glance {
		if pointer, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: "); ok {
			return glance{pointer: relativeTo(dir, pointer)}
		}
		_, linked := files.Lstat(gitDir + "/worktrees")
		return glance{repo: r.Open(dir, gitDir), alone: !linked}
	})
	if seen.pointer != "" {
		// What a pointer leads to can come and go while the pointer stays the same.
		seen = r.glances.Get(seen.pointer, func(gitDir string) glance { return glance{repo: r.Open(dir, gitDir)} })
		if seen.repo != nil && seen.repo.Top != dir {
			seen = glance{repo: r.Open(dir, seen.repo.GitDir)}
		}
	}
	return seen
}

// Open returns the repository with this top level and git folder, or nil if gitDir is not one.
func (r *Reader) Open(top, gitDir string) *Repo {
	if _, ok := files.Lstat(gitDir + "/HEAD"); !ok {
		return nil
	}
	repo := &Repo{Top: top, GitDir: gitDir, Common: gitDir, reader: r}
	if common := firstLine(gitDir + "/commondir"); common != "" {
		repo.Common = relativeTo(gitDir, common)
	}
	if _, ok := files.Stat(repo.Common + "/objects"); !ok {
		return nil
	}
	return repo
}

// Find returns the repository that git would use in dir, or nil.
func (r *Reader) Find(dir string) *Repo {
	for ; ; dir = filepath.Dir(dir) {
		if repo := r.At(dir); repo != nil {
			return repo
		}
		if strings.HasSuffix(dir, ".git") && filepath.Base(dir) != ".git" {
			if bare := r.Open("", dir); bare != nil {
				return bare
			}
		}
		if len(dir) <= 1 {
			return nil
		}
	}
}

// Plain returns a folder without git as a Repo that tracks nothing. Its .gitignore files still count.
func (r *Reader) Plain(dir string) *Repo { return &Repo{Top: dir, reader: r} }

// Worktrees returns the top levels of the repository's linked worktrees.
// A moved worktree leaves their folder unchanged, and is only seen with fresh.
func (r *Repo) Worktrees(fresh bool) []string {
	dir := r.Common + "/worktrees"
	if fresh {
		r.reader.linked.Forget(dir)
	}
	complete := true
	tops := r.reader.linked.Get(dir, func(dir string) (tops []string) {
		entries, _ := files.ReadDir(dir)
		for _, entry := range entries {
			own := dir + "/" + entry.Name()
			if pointer := firstLine(own + "/gitdir"); pointer != "" {
				tops = append(tops, relativeTo(own, filepath.Dir(pointer)))
			} else {
				complete = false // git is still adding it
			}
		}
		return tops
	})
	if !complete {
		r.reader.linked.Forget(dir)
	}
	return tops
}

// Rel returns path as git names it: relative to the top level, which is "".
func (r *Repo) Rel(path string) (string, bool) {
	if path == r.Top {
		return "", true
	}
	if r.Top == "" || len(path) <= len(r.Top) || path[len(r.Top)] != '/' || path[:len(r.Top)] != r.Top {
		return "", false
	}
	return path[len(r.Top)+1:], true
}

// Path is the inverse of Rel.
func (r *Repo) Path(rel string) string {
	if rel == "" {
		return r.Top
	}
	return r.Top + "/" + rel
}

func firstLine(path string) string {
	text, _ := files.ReadText(path)
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func relativeTo(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return files.Real(path)
}
