package inline

// Read is the package's Read, with the reader's surroundings.
func (r Reader) Read(_, _ string) Result { return Result{} }
