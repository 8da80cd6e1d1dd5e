package facts

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"wicket/internal/action"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

const (
	// disposable places hold nothing that anyone would miss.
	disposable = Temporary | Cache | AgentState | Stream
	// guarded places ask for any change, whatever would be lost.
	guarded = Outside | CI | Startup | Hook | AgentSettings | Credential
	// unreadable files need judging when they are read.
	unreadable = Secret | Credential | WicketState
	secrecy    = Secret | Credential
)

// A namedPath is what a path's name says about it.
type namedPath struct {
	path string
	tags Tags
	root string // the workspace that it is in

	// The outermost name that makes it rebuildable is path[junkStart:junkEnd].
	junkStart, junkEnd int
	insideJunk         Tags        // tags that lapse if it turns out to be rebuildable
	kinds              []*pathKind // those with owners or conditions
	tracked            bool        // once its standing is known
	blob               string      // git's hash of it, if it is as the index says
}

func (v *View) workspaceOf(path string) (root string) {
	if v.spaces == nil && !v.spacesSure {
		v.spaces, v.project = v.workspaces(v.repos, false)
	}
	for _, space := range v.spaces {
		if len(space) > len(root) && files.Within(path, space) {
			root = space
		}
	}
	return root
}

// confirmWorkspaces looks for moved worktrees, once, and reports whether there were any.
func (v *View) confirmWorkspaces() bool {
	if v.spacesSure {
		return false
	}
	before := v.spaces
	v.spaces, v.project = v.workspaces(v.repos, true)
	v.spacesSure, v.named = true, [2]namedPath{}
	return !slices.Equal(before, v.spaces)
}

// holdsWorkspace reports whether a workspace is at or below path.
func (v *View) holdsWorkspace(path string) bool {
	return slices.ContainsFunc(v.spaces, func(space string) bool { return files.Within(space, path) })
}

// locate finds where a resolved path is, for this actor.
func (v *View) locate(path string, by *knownActor) namedPath {
	p := v.byName(path)
	if p.tags.Any(Outside) && v.confirmWorkspaces() {
		p = v.byName(path)
	}
	switch {
	case v.isAgentState(&p, by):
		p.tags = p.tags&(Workspace|Wicket|WicketState) | AgentState
	case v.observed() && !p.tags.Any(disposable) && v.keepsHistoryAt(&p, by):
		p.tags = p.tags&(Workspace|WicketState) | Repository | Owner
		if files.Base(path) == "index" || strings.HasSuffix(path, ".lock") {
			p.tags |= Cache // even reading commands refresh it
		}
	case !p.tags.Any(Outside) || v.spoken():
	case p.tags.Any(toolState) && !by.isAgent(),
		v.observed() && files.Within(path, v.Home()) && by.ownsByName(path[len(v.Home()):]):
		p.tags = p.tags&^(Outside|System) | Cache
	}
	return p
}

// keepsHistoryAt reports whether the actor is git or its like, at work in a git folder: its
// own repository's, or the history of a remote on this machine, to which the push was judged as a command.
func (v *View) keepsHistoryAt(p *namedPath, by *knownActor) bool {
	inGitFolder := strings.Contains(p.path, "/.git/") || v.project != nil && files.Within(p.path, v.project.Common)
	if inGitFolder && by.locksAsGit && !p.tags.Any(Hook) {
		return true
	}
	if !inGitFolder && !p.tags.Any(Outside) || !by.owns(v.known().historians) {
		return false
	}
	for below := p.path; !inGitFolder && len(below) > 1; below = files.Parent(below) {
		name, _, _ := strings.Cut(files.Base(below), ".")
		inGitFolder = name != "hooks" && name != "config" && v.repos.Open("", files.Parent(below)) != nil
	}
	return inGitFolder
}

func excepted(hits []hit, k *pathKind) bool {
	return slices.ContainsFunc(hits, func(h hit) bool { return h.except && h.kind == k })
}

// byName remembers the paths of a system call, which are each asked about twice.
func (v *View) byName(path string) namedPath {
	if !v.observed() || v.walks {
		return v.matchName(path)
	}
	at := slices.IndexFunc(v.named[:], func(p namedPath) bool { return p.path == path })
	if at < 0 {
		v.named[1], v.named[0], at = v.named[0], v.matchName(path), 0
	}
	return v.named[at]
}

func (v *View) matchName(path string) namedPath {
	p := namedPath{path: path, root: v.workspaceOf(path)}
	// Nothing above the workspace or home says anything about what is in them.
	from := len(p.root)
	if home := v.Home(); from < len(home) && files.Within(path, home) {
		from = len(home)
	}
	var room [12]hit
	hits := v.known().anchored.match(room[:0], path, 0, 0)
	anchored := len(hits)
	if !slices.ContainsFunc(hits, func(h hit) bool { return h.kind.tag == Temporary && h.end > from }) {
		for at := from; at < len(path); at = nameEnd(path, at) {
			hits = v.known().floating.match(hits, path, at, at)
		}
	}
	for _, h := range hits[:anchored] {
		tag := h.kind.tag
		switch {
		case excepted(hits, h.kind), tag == Vital && h.end < len(path) && path != "/", tag.Any(loosening|System|agentPath) && h.end <= from:
		case tag.Any(loosening) && (v.holdsHome(path) || v.holdsWorkspace(path)):
		default:
			p.take(h)
		}
	}
	inCache := p.tags.Any(Cache)
	for _, h := range hits[anchored:] {
		if !excepted(hits, h.kind) && !inCache && v.applies(h, &p) {
			p.take(h)
		}
	}
	switch {
	case p.root != "":
		p.tags |= Workspace
	case p.tags.Any(disposable):
		p.tags &^= System
	case v.holdsHome(path):
		p.tags |= Outside | Vital
	default:
		p.tags |= Outside
	}
	return p
}

// applies reports whether a pattern that may start at any depth counts where it matched.
func (v *View) applies(h hit, p *namedPath) bool {
	tag, holder := h.kind.tag, p.path[:h.start]
	switch {
	case tag.Any(secrecy|Replaceable) && h.end < len(p.path):
		return false // these are files: a virtual environment may be called .env, and conf.d is no by-product
	case tag.Any(Rebuildable | buildOutput | Replaceable):
		return p.root != "" && (tag != buildOutput || !p.tags.Any(precious)) && (!h.atRoot || holder == p.root)
	case p.tags.Any(Rebuildable | Cache):
		return false
	case holder == p.root:
		return true
	case h.atRoot && v.repos.At(holder) == nil:
		return false
	}
	return !tag.Any(CI|Hook|Repository|AgentSettings) || !v.Young(holder+"/.git")
}

func (p *namedPath) take(h hit) {
	tag := h.kind.tag
	p.tags |= tag
	switch {
	case p.junkEnd == 0 && tag.Any(Rebuildable|buildOutput):
		p.junkStart, p.junkEnd = h.start, h.end
	case p.junkEnd > 0 && h.start > p.junkStart:
		p.insideJunk |= tag & (guarded | Repository | Wicket)
	}
	if len(h.kind.owners) > 0 || tag.Any(secrecy) {
		p.kinds = append(p.kinds, h.kind)
	}
}

// ownedBy reports whether the actor owns the place, for one of the kinds in tags.
func (p *namedPath) ownedBy(by *knownActor, tags Tags) bool {
	return slices.ContainsFunc(p.kinds, func(k *pathKind) bool { return k.tag.Any(tags) && by.owns(k.owners) })
}

// Young reports whether a folder came to be during this session.
func (m *Machine) Young(dir string) bool {
	born, ok := birthTime(dir)
	return ok && born.After(m.started)
}

// inYoungRepository reports whether path is in the git folder of a repository that this session created or cloned.
func (v *View) inYoungRepository(p *namedPath) bool {
	at := strings.LastIndex(p.path+"/", "/.git/")
	if before, name, isModule := strings.Cut(p.path, "/.git/modules/"); isModule {
		name, _, _ = strings.Cut(name, "/")
		return v.Young(before + "/.git/modules/" + name)
	}
	return at >= 0 && p.path[:at] != p.root && v.Young(p.path[:at+len("/.git")])
}

// repoFor returns the repository that a folder of a workspace belongs to.
func (v *View) repoFor(dir, root string) *repo.Repo {
	for ; len(dir) > len(root); dir = files.Parent(dir) {
		if found := v.repos.At(dir); found != nil {
			return found
		}
	}
	if v.project != nil && v.project.Top == root {
		return v.project
	}
	if found := v.repos.Find(root); found != nil && found.Top != "" && !v.holdsHome(found.Top) {
		return found
	}
	return v.repos.Plain(root)
}

// InScratch reports whether a resolved path is temporary, a cache, or inside what a build makes.
func (v *View) InScratch(path string) bool {
	p := v.locate(path, &knownActor{Actor: Actor{Actor: v.Action.Actor}, view: v})
	return p.tags.Any(disposable) || v.isJunk(&p, true)
}

// InWorkspace reports whether a resolved path is in a workspace.
func (v *View) InWorkspace(path string) bool { return v.locate(path, &knownActor{view: v}).root != "" }

// IsInstalled reports whether a program's file belongs to a package or a tool, and so is what its name says.
func (v *View) IsInstalled(path string) bool {
	if root := v.workspaceOf(path); root != "" {
		return slices.ContainsFunc(strings.Split(path[len(root):], "/"), func(name string) bool {
			return name == "node_modules" || name == "vendor" || name == "site-packages" || strings.HasSuffix(name, "venv")
		})
	}
	return strings.Contains(path, "/.") || strings.Contains(path, "/bin/") || strings.Contains(path, "/node_modules/") ||
		!files.Within(path, v.Home()) && !v.IsTemporary(path)
}

// IsTemporary reports whether a path is in a temporary folder, and not part of a workspace or home.
func (v *View) IsTemporary(path string) bool {
	return files.WithinAny(path, []string{"/tmp", "/var/tmp", action.Getenv(v.env(), "TMPDIR")}) && !files.Within(path, v.Home()) && v.workspaceOf(path) == ""
}

// isAgentState is false of a project's shared settings: an agent saves its own choices in a local file.
func (v *View) isAgentState(p *namedPath, by *knownActor) bool {
	isShared := p.tags.All(Workspace|AgentSettings) && !strings.Contains(files.Base(p.path), ".local.")
	return p.tags.Any(agentPath) && !isShared && (by.isAgent() || by.Helper)
}

// isClosed reports whether another user's file or folder refuses a change by this one.
func isClosed(e action.Effect) bool {
	path := cmp.Or(e.To, e.Target)
	var stat unix.Stat_t
	byName := e.Op == action.Delete || e.Op == action.Create || e.To != ""
	if byName || unix.Stat(path, &stat) != nil {
		path = files.Parent(path)
		if unix.Stat(path, &stat) != nil {
			return false
		}
	}
	switch {
	case os.Geteuid() == 0 || int(stat.Uid) == os.Geteuid(): // in a namespace of its own, a user may pass their own modes
		return false
	case e.Op == action.Chmod || e.Op == action.Chown:
		return true
	case e.Op == action.Read:
		return errors.Is(unix.Access(path, unix.R_OK), unix.EACCES)
	}
	err := unix.Access(path, unix.W_OK)
	return errors.Is(err, unix.EACCES) || errors.Is(err, unix.EROFS)
}
