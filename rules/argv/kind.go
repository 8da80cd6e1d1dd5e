package argv

// A Kind is what a command does, by its tool's own definitions. A later one is graver.
type Kind uint8

// The kinds.
const (
	Unlisted Kind = iota // the tool has no tree, or the tree lacks the command
	Read
	Local // it changes only files or settings on this machine
	Change
	Delete
	Secret // it prints a credential
)

// Kinds are those that a tree gives its commands.
var Kinds = [...]Kind{Read, Local, Change, Delete, Secret}

// String returns the kind as a pattern spells it.
func (k Kind) String() string {
	return [...]string{"%unlisted", "%read", "%local", "%change", "%delete", "%secret"}[k]
}
