package made

import "strings"

type standing uint8

const (
	settled   standing = iota // the table knows
	noted                     // ours, whatever is there
	writing                   // ours while it is the same inode
	forgotten                 // not ours, whatever the table says
)

type mark struct {
	standing standing
	missed   bool   // it was absent at the last Settle
	inode    uint64 // when writing
	clock    uint64 // tells Settle that the path was marked again meanwhile
}

// A node is one name in the tree of unsettled paths. As a tree, a folder moves in one step.
type node struct {
	mark     mark
	children map[string]*node
}

func (n *node) find(path string) *node {
	for name := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		n = n.children[name]
		if n == nil {
			return nil
		}
	}
	return n
}

func (n *node) make(path string) *node {
	for name := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		child := n.children[name]
		if child == nil {
			if n.children == nil {
				n.children = map[string]*node{}
			}
			child = &node{}
			n.children[name] = child
		}
		n = child
	}
	return n
}

// An openFile is a marked node, as Settle found it and will leave it.
type openFile struct {
	path      string
	node      *node
	was, next mark
}

func (n *node) list(path string, files []openFile) []openFile {
	if n.mark.standing != settled {
		files = append(files, openFile{path: path, node: n, was: n.mark})
	}
	for name, child := range n.children {
		files = child.list(path+"/"+name, files)
	}
	return files
}

// prune drops settled branches, and reports whether nothing is left.
func (n *node) prune() bool {
	for name, child := range n.children {
		if child.prune() {
			delete(n.children, name)
		}
	}
	return n.mark.standing == settled && len(n.children) == 0
}
