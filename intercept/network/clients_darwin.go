package network

// Clients finds none here, where a session adopts no daemons.
func Clients(int) []int { return nil }
