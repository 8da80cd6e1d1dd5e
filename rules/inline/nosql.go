package inline

import (
	"slices"
	"strings"
)

// Mongo returns the reach of JavaScript for the MongoDB shell.
func Mongo(text string) Reach {
	l := lexer{syntax: &libraryFor("node").Syntax, src: text}
	reach := mongoReach(l.tokens(0))
	if l.tooDeep {
		return Loses
	}
	return reach
}

func mongoReach(tokens []token) Reach {
	reach := Reads
	for c := (&cursor{tokens: tokens}); !c.done(); {
		t := c.next()
		reach = max(reach, mongoReach(t.kids))
		if t.kind != word && t.kind != literal || !c.peek(0).isAny("(", ":") {
			continue
		}
		switch name := t.text; name {
		case "drop", "dropDatabase", "dropAllUsers":
			return Loses
		case "deleteMany", "remove", "updateMany":
			if filter := c.peek(0).kids; len(filter) == 0 || filter[0].is("{") && len(filter[0].kids) == 0 {
				return Loses
			}
			reach = Changes
		case "$out", "$merge", "save", "bulkWrite", "load", "shutdownServer", "runCommand", "adminCommand":
			if name[0] != 'r' && name[0] != 'a' || !slices.ContainsFunc(flatten(nil, c.peek(0).kids), isMongoStatus) {
				reach = max(reach, Changes)
			}
		default:
			for _, verb := range [...]string{"insert", "update", "delete", "replace", "create", "drop", "rename", "findOneAnd", "findAndModify", "grant", "revoke"} {
				if strings.HasPrefix(name, verb) && c.peek(0).is("(") {
					reach = max(reach, Changes)
				}
			}
		}
	}
	return reach
}

func isMongoStatus(t token) bool {
	return slices.Contains([]string{"ping", "hello", "isMaster", "serverStatus", "buildInfo", "listDatabases", "dbStats"}, t.text)
}

// redisReads are the commands that change nothing, with a space around each.
const redisReads = " auth bitcount command dbsize dump echo exists geodist geopos get getrange hello hexists hget hgetall hkeys hlen hmget hscan hvals" +
	" info json.get keys lastsave latency lindex llen lrange memory mget monitor object pfcount ping psubscribe pttl pubsub quit randomkey role scan scard" +
	" select sinter sismember slowlog smembers sscan strlen subscribe sunion time ttl type xinfo xlen xpending xrange xread xrevrange zcard zcount zrange" +
	" zrangebyscore zrank zrevrange zscan zscore "

// Redis returns the reach of Redis commands, one a line.
func Redis(text string) Reach {
	reach := Reads
	for line := range strings.Lines(strings.ToLower(text)) {
		words := append(strings.Fields(line), "", "")
		switch command := strings.Trim(words[0], `'"`); command {
		case "":
		case "flushall", "flushdb", "swapdb", "replicaof", "slaveof":
			return Loses
		case "config", "client", "cluster", "acl":
			if !slices.Contains([]string{"get", "list", "info", "nodes", "slots", "whoami"}, words[1]) {
				reach = Changes
			}
		default:
			if !strings.Contains(redisReads, " "+command+" ") {
				reach = Changes
			}
		}
	}
	return reach
}
