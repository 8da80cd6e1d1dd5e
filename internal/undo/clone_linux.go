package undo

// clone has nothing to add here: the ordinary copy shares blocks by itself.
func clone(_, _ string) (int64, bool) { return 0, false }
