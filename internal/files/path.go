// Package files is how wicket looks at paths and reads small files.
package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies below it, by their names alone. Nothing is within "".
func Within(path, dir string) bool {
	return dir != "" && strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/' || dir[len(dir)-1] == '/')
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Base returns what follows the last slash. Like Parent and Join it cleans nothing, since ".." means something else after a link.
func Base(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Parent returns the folder of an absolute path.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 1)] }

// Join puts a name in a folder.
func Join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// Real resolves the links in as much of a path as exists.
func Real(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if Checked(err) == nil {
		return resolved
	}
	path = filepath.Clean(path)
	if path == "/" || !filepath.IsAbs(path) {
		return path
	}
	return Join(Real(Parent(path)), Base(path))
}

// Trail returns each link that is followed on the way to an absolute path, and last where it ends.
// None of them has a link among its folders.
func Trail(path string) (trail []string) {
	const mostLinks = 40 // as on Linux
	at, ahead := "/", strings.Split(path, "/")
	for len(ahead) > 0 {
		next := filepath.Join(at, ahead[0])
		ahead = ahead[1:]
		target, err := os.Readlink(next)
		if err != nil || len(trail) == mostLinks {
			at = next
			continue
		}
		trail, ahead = append(trail, next), append(strings.Split(target, "/"), ahead...)
		if filepath.IsAbs(target) {
			at = "/"
		}
	}
	return append(trail, at)
}

// Dangling returns the link that leads nowhere, if an absolute path or one of its folders is one, or else "".
func Dangling(path string) string {
	for ; len(path) > 1; path = Parent(path) {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if _, err := os.Stat(path); Missing(err) {
			return path
		}
		break
	}
	return ""
}

// Same reports whether two paths lead to one file.
func Same(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
