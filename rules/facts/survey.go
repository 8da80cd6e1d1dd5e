package facts

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"wicket/internal/files"
)

// Limits on looking through a folder. Past one, the loss is taken to be real.
const (
	quickFiles   = 64
	mostAtRisk   = 20_000
	surveyLength = 5 * time.Second
)

// A tally is what a file or folder holds.
type tally struct {
	disk     string
	isDir    bool
	tags     Tags // every standing met
	files    int  // all but the rebuildable ones
	bytes    int64
	risks    []risk
	unsure   bool // the walk was cut short
	newest   int64
	inodeSum uint64
}

// A risk is a file that git could not restore.
type risk struct {
	path     string
	size     int64
	standing Tags
}

func (t *tally) count(dir, name string, stamp files.Stamp, standing Tags) {
	t.tags |= standing
	if standing.Any(Rebuildable | disposable) {
		return
	}
	t.files++
	t.bytes += stamp.Size
	t.newest = max(t.newest, stamp.Mtime)
	t.inodeSum += stamp.Inode ^ uint64(stamp.Mtime)
	if standing.Any(atRisk) && dir+name != "" {
		t.risks = append(t.risks, risk{dir + name, stamp.Size, standing})
	}
}

func (t *tally) add(other *tally) {
	t.tags |= other.tags
	t.files += other.files
	t.bytes += other.bytes
	t.newest = max(t.newest, other.newest)
	t.inodeSum += other.inodeSum
	t.risks = append(t.risks, other.risks...)
	t.unsure = t.unsure || other.unsure
}

// standing returns the one standing that speaks for all the files.
func (t *tally) standing() Tags {
	if t.unsure {
		return Unique | Unkept
	}
	for _, worst := range []Tags{Disk, Unique, Made, Replaceable, Tracked, Rebuildable} {
		if t.tags.Any(worst) {
			if t.isDir {
				return worst | t.tags&Repository
			}
			return t.tags &^ modified
		}
	}
	if t.tags.Any(disposable) {
		return Rebuildable
	}
	return Absent
}

// A survey is one walk, which may run on several goroutines.
type survey struct {
	*View
	by       *knownActor
	deadline time.Time
	seen     atomic.Int64
	atRisk   atomic.Int64
	idle     chan struct{}
	running  sync.WaitGroup
	mu       sync.Mutex
	total    tally
}

// tallyOf looks at a file, or through a folder.
func (v *View) tallyOf(s resolvedFile, p *namedPath, by *knownActor) *tally {
	if !s.stamp.IsDir() {
		t := &tally{disk: s.disk}
		t.count("", ownDisk(s), s.stamp, v.standing(s, p, by))
		return t
	}
	walk := &survey{View: v, by: by, deadline: time.Now().Add(surveyLength), total: tally{disk: s.disk, isDir: true}}
	if !v.quick {
		walk.idle = make(chan struct{}, runtime.GOMAXPROCS(0))
	}
	v.walks = true
	v.confirmWorkspaces() // now, since the walk's goroutines share them
	walk.start(s)
	walk.running.Wait()
	slices.SortFunc(walk.total.risks, func(a, b risk) int { return strings.Compare(a.path, b.path) })
	return &walk.total
}

// ownDisk returns where a spot's content is on disk, unless it is only a copy of that.
func ownDisk(s resolvedFile) string {
	if s.fresh {
		return ""
	}
	return s.disk
}

func (w *survey) report(t *tally) {
	w.atRisk.Add(int64(len(t.risks)))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.total.add(t)
}

// start surveys a spot about which nothing is known yet.
func (w *survey) start(s resolvedFile) {
	var t tally
	defer w.report(&t)
	switch {
	case !s.exists:
		return
	case !s.stamp.IsDir():
		p := w.locate(s.path, w.by)
		t.count("", ownDisk(s), s.stamp, w.standing(s, &p, w.by))
		return
	case s.fresh:
		t.tags = Made
	default:
		var g surroundings
		if root := w.workspaceOf(s.disk); root != "" {
			g = w.surroundingsOf(files.Parent(s.disk), root)
			rel, _ := g.repo.Rel(s.disk)
			g.walking = true
			g.rules, g.ignored = g.repo.Descend(g.repo.Excludes(), rel, true)
		}
		w.folder(s.disk, s.node, g)
	}
	if s.node != nil {
		for name := range s.node.children {
			w.start(w.fileAt(files.Join(s.path, name)))
		}
	}
}

func (w *survey) tooMuch(more int) bool {
	seen := w.seen.Add(int64(more))
	return seen > quickFiles && !w.Slow() || w.atRisk.Load() > mostAtRisk || time.Now().After(w.deadline)
}

// folder surveys a folder on disk, but for the entries that the script touched.
func (w *survey) folder(dir string, touched *node, g surroundings) {
	var t tally
	defer w.report(&t)
	p := w.locate(dir, w.by)
	t.tags = p.tags & Repository
	if touched == nil && w.skips(&g, &p) {
		t.tags = Rebuildable
		return
	}
	name, done := files.Reach(dir)
	defer done()
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) // os.Open would add five calls for the poller
	if files.Checked(err) != nil {
		t.unsure = !os.IsNotExist(err)
		return
	}
	file := os.NewFile(uintptr(fd), dir)
	defer file.Close()
	names, err := file.Readdirnames(-1)
	t.unsure = err != nil || w.tooMuch(len(names))
	if t.unsure {
		return
	}
	slices.Sort(names) // a checkout made the files in this order, so their inodes lie together
	g = w.enter(g, &p, names)
	prefix, relPrefix := files.Join(dir, ""), ""
	if g.repo != nil && dir != g.repo.Top {
		relPrefix, _ = g.repo.Rel(prefix)
	}
	nearby := g.index.Under(strings.TrimSuffix(relPrefix, "/"))
	position := 0
	for i, name := range names {
		if touched != nil && touched.children[name] != nil {
			continue
		}
		if i%1024 == 1023 && (len(t.risks) > mostAtRisk || w.tooMuch(0)) {
			t.unsure = true
			return
		}
		stamp, ok := files.LstatAt(fd, name)
		if !ok {
			continue
		}
		if stamp.IsDir() {
			w.descend(prefix+name, relPrefix+name, g)
		} else if entry := nearby.Next(relPrefix, name, &position); entry != nil && g.index.Fresh(entry, stamp) {
			t.count(prefix, name, stamp, Tracked)
		} else {
			p := w.locate(prefix+name, w.by)
			t.count(prefix, name, stamp, w.standingOn(&g, &p, stamp, w.by))
		}
	}
}

// skips reports whether nothing in a folder can matter.
func (w *survey) skips(g *surroundings, p *namedPath) bool {
	if p.tags.Any(disposable) {
		return true
	}
	if g.repo == nil || w.holdsWorkspace(p.path) {
		return false
	}
	if files.Base(p.path) == ".git" {
		return files.Parent(p.path) != p.root && w.isPushedClone(p.path)
	}
	rel, _ := g.repo.Rel(p.path)
	return g.index.Under(rel).Empty() && (p.tags.Any(Rebuildable) || g.ignored && (p.tags.Any(buildOutput) || w.hasMarker(p.path)))
}

// enter returns the ground for the entries of a folder, which may be another repository.
func (w *survey) enter(g surroundings, p *namedPath, names []string) surroundings {
	if p.root == "" {
		return surroundings{}
	}
	if p.path == p.root || slices.Contains(names, ".git") {
		g = w.surroundingsOf(p.path, p.root)
		rel, _ := g.repo.Rel(p.path)
		g.walking = true
		g.rules, g.ignored = g.repo.Descend(g.repo.Excludes(), rel, true)
	}
	if rel, _ := g.repo.Rel(p.path); !g.ignored && slices.Contains(names, ".gitignore") {
		g.rules = g.repo.Enter(g.rules, rel)
	}
	return g
}

func (w *survey) descend(dir, rel string, g surroundings) {
	g.ignored = g.repo != nil && g.ignores(rel, true)
	select {
	case w.idle <- struct{}{}:
		w.running.Go(func() {
			w.folder(dir, nil, g)
			<-w.idle
		})
	default:
		w.folder(dir, nil, g)
	}
}
