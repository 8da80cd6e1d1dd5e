package ledger

import "wicket/internal/action"

// An Origin says where in a session something happened.
type Origin struct {
	Session, Agent, Dir string
	Call                string // the tool call's id, if there is one
}

// Reached is the event of a program reaching a host. Note it at first contact, and again
// when its count of bytes is final: readers take the largest for each host and program.
func (o Origin) Reached(host, program string, sent int64) Event {
	event := o.event(EventReached, program)
	event.Host, event.Sent = host, sent
	return event
}

// Opened is the event of a program opening a file that holds secrets.
func (o Origin) Opened(path, program string) Event {
	event := o.event(EventOpened, program)
	event.Path = path
	return event
}

func (o Origin) event(kind EventKind, program string) Event {
	return Event{Kind: kind, ID: o.Call, Session: o.Session, Agent: o.Agent, Dir: o.Dir, Level: action.L1, Program: program}
}
