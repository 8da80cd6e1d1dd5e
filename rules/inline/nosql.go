package inline

// Mongo returns the reach of JavaScript for the MongoDB shell.
func Mongo(string) Reach { return Changes }

// Redis returns the reach of Redis commands, one a line.
func Redis(string) Reach { return Changes }
