// Package inline reads program text that a command carries, such as the
// argument of python -c or psql -c, and says what it would do. It runs nothing.
//
// The reading is forgiving and approximate: it follows simple values through
// variables, loops and path calls, and knows library calls from the tables in
// libraries/. Strings and comments are only ever text.
package inline

import "wicket/internal/action"

// A Result is what a piece of code would do, in the order written.
type Result struct {
	// Effects have their targets as written. A path may be relative to the
	// working directory, may start with "~/" and may be a glob with * and **.
	// In an Unknown target, Hole stands for each part that is not known.
	// A Send or Fetch has a URL.
	Effects []action.Effect
	// Commands are those that the code spawns, and the command-line twins of
	// its library calls, so that one rule judges both: a query is a sqlite3 or
	// psql command, mail is sendmail, a cloud call is aws, and printing the
	// environment is printenv.
	Commands []Command
	// RunsDownload says that text fetched from the network is evaluated.
	RunsDownload bool
}

// A Command is a shell script. A part that cannot be known is written as Hole,
// a variable that nothing sets.
type Command struct {
	Script string
	Dir    string // as written; empty for the working directory
}

// Hole stands for a value that cannot be known before the code runs.
const Hole = "${unknown_value}"

// A Reader gives code its surroundings. The zero value knows nothing of them.
type Reader struct {
	Args []string // the words after the code or the script's name
	File string   // the script's path, if the code came from a file
	// Getenv returns an environment variable, and whether its value is known.
	Getenv func(name string) (string, bool)
}

// Read reads code in a language: python, node, perl, ruby, php or awk, or the
// name of a program that runs one, such as python3.12, bun or gawk.
// Any other language gives an empty Result.
func Read(language, code string) Result { return Reader{}.Read(language, code) }
