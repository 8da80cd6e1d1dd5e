package action

// A Secret is something that a process can hold, and pass on.
type Secret struct {
	Source string // a file's path, or words for a card: "$API_KEY"
	Route  string // the file through which it came, if that is another
	// Hosts are globs of the service that a credential is for.
	Hosts []string
	// Owned says that the program which it belongs to opened it. That one's children do not inherit it.
	Owned bool
}

// A Password is one on a command line, with the text that it follows: "-p", or "user:".
type Password struct{ After, Value string }
