// Package statement reads the account that an agent gives of a risky command,
// in comments of the form "# wicket: field = text".
package statement

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"wicket/internal/action"
)

// Template is the statement that an agent is asked to fill in.
const Template = `# wicket: evidence = <what you saw that justifies this>
# wicket: rejected_options = <what else you considered>
# wicket: missing_evidence = <what you did not check>
# wicket: stop_conditions = <one or more of: max_files N, max_bytes N, max_seconds N, only PATTERN>`

const marker = "wicket:"

// Split separates a script into its command and its statement, which is nil if
// there is none. The command is right even when the statement is at fault.
func Split(script string) (string, *action.Statement, error) {
	if !strings.Contains(script, marker) {
		return script, nil, nil
	}
	var command strings.Builder
	var entries []string
	var comments []int
	offset, begun, parsed := 0, false, false
	for line := range strings.Lines(script) {
		text := strings.TrimLeft(line, " \t")
		entry, ok := cutMarker(text)
		if ok && begun {
			// Further down, such a line may be part of a heredoc or a string.
			if !parsed {
				comments, parsed = commentOffsets(script), true
			}
			_, ok = slices.BinarySearch(comments, offset+len(line)-len(text))
			ok = ok && !strings.HasSuffix(script[:offset], "\\\n")
		}
		if ok {
			entries = append(entries, entry)
		} else {
			command.WriteString(line)
			begun = begun || text != "" && text[0] != '\n' && text[0] != '#'
		}
		offset += len(line)
	}
	if entries == nil {
		return script, nil, nil
	}
	statement, err := parse(entries)
	return strings.TrimLeft(command.String(), "\n"), statement, err
}

func cutMarker(line string) (entry string, ok bool) {
	line, ok = strings.CutPrefix(line, "#")
	if !ok {
		return "", false
	}
	return strings.CutPrefix(strings.TrimSpace(line), marker)
}

// commentOffsets returns, in order, where the comments that run to the end of a line start.
func commentOffsets(script string) []int {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var offsets []int
	syntax.Walk(file, func(node syntax.Node) bool {
		if comment, ok := node.(*syntax.Comment); ok {
			offsets = append(offsets, int(comment.Hash.Offset()))
		}
		// A backquote ends a comment before its line does.
		_, substitution := node.(*syntax.CmdSubst)
		return !substitution
	})
	slices.Sort(offsets)
	return offsets
}

func parse(entries []string) (*action.Statement, error) {
	var s action.Statement
	values := map[string][]string{}
	names := []string{"evidence", "rejected_options", "missing_evidence", "stop_conditions"}
	fields := []*string{&s.Evidence, &s.RejectedOptions, &s.MissingEvidence, &s.StopConditions}
	var unknown error
	for _, entry := range entries {
		name, value := entry, ""
		if i := strings.IndexAny(entry, "=:"); i >= 0 {
			name, value = entry[:i], strings.TrimSpace(entry[i+1:])
		}
		name = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
		if !slices.Contains(names, name) {
			unknown = fmt.Errorf("%.40q is not a field of the statement", name)
		} else if value != "" {
			values[name] = append(values[name], value)
		}
	}
	faults := []error{unknown}
	for i, name := range names {
		*fields[i] = strings.Join(values[name], "; ")
		fault := checkField(name, *fields[i])
		if fault == nil && fields[i] == &s.StopConditions {
			s.Limits, fault = parseConditions(s.StopConditions)
		}
		faults = append(faults, fault)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return &s, nil
}

func checkField(name, value string) error {
	switch bare := strings.ToLower(strings.Trim(value, ` .…-–—_?"'[]()`)); {
	case bare == "":
		return fmt.Errorf("%s is missing or empty", name)
	case strings.HasPrefix(value, "<") && strings.Index(value, ">") == len(value)-1, bare == "todo", bare == "tbd":
		return fmt.Errorf("%s still holds a placeholder", name)
	case name == "missing_evidence": // "nothing" is a claim that the person can weigh
		return nil
	case slices.Contains([]string{"none", "nothing", "no", "n/a", "na", "null", "nil"}, bare):
		return fmt.Errorf("%s must name at least one thing, not %q", name, value)
	}
	return nil
}
