package ledger

func storageFor(string) string { return "os" }
