package shell

import (
	"strings"
	"sync"
)

// Holes stand, inside a word or a stream, for text that cannot be known before
// the script runs. They are Unicode noncharacters, so they pass through
// expansion and through a nested shell's parser like any letter.
const (
	Hole       = "\uFDD0"
	Downloaded = "\uFDD1" // a hole that came from the network
	Secret     = "\uFDD2" // a hole that holds a secret

	holePrefix = "\xef\xb7"
	holes      = Hole + Downloaded + Secret
)

// Known reports whether text has no hole.
func Known(text string) bool {
	return !strings.Contains(text, holePrefix) || !strings.ContainsAny(text, holes)
}

// StartsUnknown reports whether text begins with a hole.
func StartsUnknown(text string) bool {
	return len(text) >= len(Hole) && !Known(text[:len(Hole)])
}

// Fill puts filler in each hole of text.
func Fill(text, filler string) string {
	if Known(text) {
		return text
	}
	for _, hole := range []string{Hole, Downloaded, Secret} {
		text = strings.ReplaceAll(text, hole, filler)
	}
	return text
}

// Flow says where the unknown parts of some text came from.
type Flow uint8

// The flows.
const (
	FromNetwork Flow = 1 << iota
	FromSecret
)

// FlowOf returns the flows into words.
func FlowOf(words ...string) Flow {
	var flow Flow
	for _, word := range words {
		if !strings.Contains(word, holePrefix) {
			continue
		}
		if strings.Contains(word, Downloaded) {
			flow |= FromNetwork
		}
		if strings.Contains(word, Secret) {
			flow |= FromSecret
		}
	}
	return flow
}

func (f Flow) hole() string {
	return [...]string{Hole, Downloaded, Secret, Downloaded + Secret}[f]
}

// A Stream is what a command prints or a file holds. Its text is worked out
// only if something reads it. The zero value is empty.
type Stream struct {
	Flow  Flow
	text  string
	later func() string
	parts []Stream // of a Join
}

// Text returns a stream that holds text.
func Text(text string) Stream { return Stream{Flow: FlowOf(text), text: text} }

// Unknown returns a stream of which only the origin is known.
func Unknown(flow Flow) Stream { return Stream{Flow: flow, text: flow.hole()} }

// Later returns a stream whose text is found on first use, if it can be.
func Later(flow Flow, find func() (string, bool)) Stream {
	return Stream{Flow: flow, later: sync.OnceValue(func() string {
		if text, ok := find(); ok && len(text) <= maxValue {
			return text
		}
		return flow.hole()
	})}
}

func (s Stream) String() string {
	if s.later != nil {
		return s.later()
	}
	return s.text
}

// Join returns the streams one after another.
func Join(streams ...Stream) Stream {
	if len(streams) == 1 {
		return streams[0]
	}
	var flow Flow
	for _, stream := range streams {
		flow |= stream.Flow
	}
	joined := Later(flow, func() (string, bool) {
		var text strings.Builder
		budget := maxValue
		ok := write(&text, streams, &budget)
		return text.String(), ok
	})
	joined.parts = streams
	return joined
}

// write goes straight to the parts of a Join, so that many appends do not each build the text so far.
func write(text *strings.Builder, streams []Stream, budget *int) bool {
	for _, stream := range streams {
		*budget -= 8
		if stream.parts == nil {
			n, _ := text.WriteString(stream.String())
			*budget -= n
		}
		if *budget < 0 || !write(text, stream.parts, budget) {
			return false
		}
	}
	return true
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func unlines(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return strings.Join(list, "\n") + "\n"
}
