package kernel

import "time"

// A streak is a run of calls by one thread that cannot have changed where a path leads. A search or an
// unpacking makes thousands in one folder, and what was looked up for the first holds for the next.
type streak struct {
	tid     uint32
	started time.Time
	thread  *thread

	link, base string // the folder that paths last started from
	linkless   string // a folder whose path holds no link
}

// streakLife bounds how long a change by a process outside the session can go unseen.
const streakLife = 2 * time.Millisecond

// continueStreak starts a call with what is still known. Any call that could move a path ends the streak.
func (c *trap) continueStreak() {
	if now := time.Now(); c.streak.tid != c.tid || now.Sub(c.streak.started) > streakLife {
		c.streak = streak{tid: c.tid, started: now}
	}
	c.thread = c.streak.thread
}

func (c *trap) endStreak() { c.streak = streak{} }

func (k syscallKind) movesNoPath() bool {
	return k == openKind || k == openHowKind || k == mkdirKind || k == deleteKind || k == chmodKind || k == chownKind || k == touchKind || k == attributeKind ||
		k == sendToKind || k == sendMessagesKind
}

// base returns the folder that a relative path starts from. Every chdir is trapped, but not every
// change of a descriptor, so the streak's word for one of those serves only a read.
func (c *trap) base(link string) (_ string, err error) {
	if c.streak.link != link || link != "cwd" && !c.reading {
		c.streak.base, err = c.link(link)
		if err != nil {
			c.streak.link = ""
			return "", err
		}
		c.streak.link = link
	}
	return c.streak.base, nil
}
