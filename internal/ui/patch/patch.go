// Package patch reads a unified diff into files and numbered lines, for display. No line of it is left out but the headers.
package patch

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Kind says what a line is.
type Kind string

// The kinds of line.
const (
	Same    Kind = "same"
	Added   Kind = "added"
	Removed Kind = "removed"
	Hunk    Kind = "hunk" // a line about the diff
	Prose   Kind = "prose"
)

// A Line has its number before and after the change, where it has one.
type Line struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	Old  int64  `json:"old,omitempty"`
	New  int64  `json:"new,omitempty"`
}

// A File is one file's changes. With no Name it is the text between files, such as a commit message.
type File struct {
	Name    string   `json:"name"`
	Notes   []string `json:"notes,omitempty"`
	Lines   []Line   `json:"lines"`
	Added   int64    `json:"added"`
	Removed int64    `json:"removed"`
	Deleted bool     `json:"-"`
}

// Parse never fails: what is no diff comes back as text.
func Parse(diff string) (files []File) {
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(diff, "\r\n", "\n"), "\n"), "\n")
	var prose []string
	endProse := func() {
		if text := strings.Trim(strings.Join(prose, "\n"), "\n"); strings.TrimSpace(text) != "" {
			file := File{}
			for line := range strings.SplitSeq(text, "\n") {
				file.Lines = append(file.Lines, Line{Kind: Prose, Text: line})
			}
			files = append(files, file)
		}
		prose = nil
	}
	for len(lines) > 0 {
		text, length := nextFile(lines)
		if length == 0 {
			prose, lines = append(prose, lines[0]), lines[1:]
			continue
		}
		parsed, _, err := gitdiff.Parse(strings.NewReader(text))
		if err != nil || len(parsed) != 1 {
			prose = append(prose, lines[:length]...)
		} else {
			endProse()
			files = append(files, fileOf(parsed[0], lines[:length]))
		}
		lines = lines[length:]
	}
	endProse()
	return files
}

// Compiled on first use, since every start of wicket would pay for them.
var (
	gitHeader  = pattern(`^(index |(old|new|deleted file|new file) mode |(rename|copy) (from|to) |(dis)?similarity index |Binary files )`)
	binaryLine = pattern(`^(GIT binary patch|(literal|delta) \d+|[A-Za-z][!-~]{5,65}|)$`)
	hunkHeader = pattern(`^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@(.*)`)
)

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

func namesFile(lines []string) bool {
	return len(lines) > 2 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") && strings.HasPrefix(lines[2], "@@ -")
}

// nextFile returns the file's diff that lines start with, if any, and how many lines that takes. The library
// would pass silently over text between files, and refuses a hunk that is miscounted, as those that a model writes are.
func nextFile(lines []string) (text string, length int) {
	if strings.HasPrefix(lines[0], "diff --git ") {
		for length = 1; length < len(lines) && gitHeader().MatchString(lines[length]); {
			length++
		}
	}
	var out strings.Builder
	for _, line := range lines[:length] {
		out.WriteString(line + "\n")
	}
	if length > 0 && length < len(lines) && lines[length] == "GIT binary patch" {
		for length < len(lines) && binaryLine().MatchString(lines[length]) {
			length++
		}
		return out.String() + "Binary files differ\n", length
	}
	if !namesFile(lines[length:]) {
		return out.String(), length
	}
	out.WriteString(lines[length] + "\n" + lines[length+1] + "\n")
	for length += 2; length < len(lines) && hunkHeader().MatchString(lines[length]); {
		length += 1 + recount(&out, hunkHeader().FindStringSubmatch(lines[length]), lines[length+1:])
	}
	return out.String(), length
}

// recount writes a hunk with the counts that its lines really have, and returns how many lines it has.
func recount(out *strings.Builder, header, lines []string) (length int) {
	var body strings.Builder
	var old, changed int
	statedOld, _ := strconv.Atoi(cmp.Or(header[2], "1"))
	statedNew, _ := strconv.Atoi(cmp.Or(header[4], "1"))
	for ; length < len(lines); length++ {
		line := cmp.Or(lines[length], " ")
		isFull := old == statedOld && changed == statedNew
		signature := line == "-- " || lines[length] == "" // of an email, or the gap before the next commit
		if !strings.ContainsAny(line[:1], ` +-\`) || isFull && signature || namesFile(lines[length:]) {
			break
		}
		if line[0] == ' ' || line[0] == '-' {
			old++
		}
		if line[0] == ' ' || line[0] == '+' {
			changed++
		}
		body.WriteString(line + "\n")
	}
	fmt.Fprintf(out, "@@ -%s,%d +%s,%d @@%s\n%s", header[1], old, header[3], changed, header[5], &body)
	return length
}

var kinds = map[gitdiff.LineOp]Kind{gitdiff.OpContext: Same, gitdiff.OpAdd: Added, gitdiff.OpDelete: Removed}

func fileOf(parsed *gitdiff.File, source []string) File {
	file := File{Name: cmp.Or(parsed.NewName, parsed.OldName), Deleted: parsed.IsDelete, Lines: []Line{}}
	if strings.HasPrefix(source[0], "--- a/") || strings.HasPrefix(source[0], "--- ") && strings.HasPrefix(source[1], "+++ b/") {
		file.Name = strings.TrimPrefix(strings.TrimPrefix(file.Name, "a/"), "b/") // the library strips these only after git's own header
	}
	note := func(when bool, format string, args ...any) {
		if when {
			file.Notes = append(file.Notes, fmt.Sprintf(format, args...))
		}
	}
	note(parsed.IsNew, "new file")
	note(parsed.IsDelete, "deleted")
	note(parsed.IsRename, "renamed from %s", parsed.OldName)
	note(parsed.IsCopy, "copied from %s", parsed.OldName)
	note(parsed.IsBinary, "binary")
	note(parsed.NewMode != 0 && parsed.NewMode != cmp.Or(parsed.OldMode, 0o100644), "mode %o", uint32(parsed.NewMode))
	for _, fragment := range parsed.TextFragments {
		file.Added, file.Removed = file.Added+fragment.LinesAdded, file.Removed+fragment.LinesDeleted
		file.Lines = append(file.Lines, Line{Kind: Hunk, Text: fragment.Header()})
		old, changed := fragment.OldPosition, fragment.NewPosition
		for _, line := range fragment.Lines {
			shown := Line{Kind: kinds[line.Op], Text: strings.TrimSuffix(line.Line, "\n")}
			if line.Old() {
				shown.Old, old = old, old+1
			}
			if line.New() {
				shown.New, changed = changed, changed+1
			}
			file.Lines = append(file.Lines, shown)
			if line.NoEOL() {
				file.Lines = append(file.Lines, Line{Kind: Hunk, Text: `\ No newline at end of file`})
			}
		}
	}
	return file
}
