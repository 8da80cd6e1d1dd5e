package relay

// capacity is the most that a pipe or terminal holds.
func capacity(int) int { return 2 * chunkSize }
