package timeline

import (
	"os"
	"strconv"

	"wicket/internal/action"
)

// pins keep alive the content that a session may yet need, and that no step holds.
type pins struct {
	holder *holder
	lock   *os.File
	counts map[packID]int
}

// pin stores a version that was just looked at, if it can.
func (r *Recorder) pin(path string, v *version, worth action.Worth) {
	p := &r.pins
	if r.openPins() != nil {
		v.Chunks = nil
		return
	}
	if r.reuse(p.holder, path, v, worth) || r.storeContent(p.holder, path, v, worth) == nil {
		for _, c := range v.Chunks {
			p.counts[c.pack]++
		}
	}
}

func (r *Recorder) openPins() (err error) {
	if p := &r.pins; p.holder == nil {
		p.holder, p.lock, err = r.store.makeHolder(r.store.dir + "/sessions/" + stepName(r.started, strconv.Itoa(os.Getpid())))
		p.counts = map[packID]int{}
	}
	return err
}

func (p *pins) unpin(v *version) {
	if v == nil || p.holder == nil {
		return
	}
	for _, c := range v.Chunks {
		p.counts[c.pack]--
	}
}

// prune lets go of the packs that no pinned version uses.
func (p *pins) prune() {
	if p.holder != nil {
		needed := map[link]bool{}
		for l := range p.holder.links {
			needed[l] = p.counts[l.pack] > 0
		}
		p.holder.releaseAllBut(needed)
	}
}

func (p *pins) close() {
	if p.holder != nil {
		_ = os.RemoveAll(p.holder.dir)
		_ = p.lock.Close()
		p.holder = nil
	}
}
