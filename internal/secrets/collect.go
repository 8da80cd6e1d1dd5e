package secrets

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"wicket/internal/address"
	"wicket/internal/dotenv"
)

// A collector gathers the secrets of one source.
type collector struct {
	found []secret
	// ordinary holds values that also serve as something public, such as a
	// database's name. Unless they look random they are not masked on their own.
	ordinary map[string]bool
	// private is set for a file that is kept for secrets, where any value is one unless it is plainly harmless.
	private bool
}

func (c *collector) markOrdinary(value string) {
	if c.ordinary == nil {
		c.ordinary = map[string]bool{}
	}
	c.ordinary[value] = true
}

func (c *collector) variables(variables dotenv.File) {
	for _, v := range variables {
		if words := splitName(v.Key); len(words) > 0 && slices.Contains([]string{"user", "username", "name", "db", "database"}, words[len(words)-1]) {
			c.markOrdinary(v.Value)
		}
	}
	for _, v := range variables {
		c.setting(v.Key, v.Value, v.Key+"=")
		// Loaders disagree about a dollar sign: a shell drops the name that follows it.
		if c.private && strings.Contains(v.Value, "$") && !isReference(v.Value) {
			c.setting(v.Key, os.Expand(v.Value, func(string) string { return "" }), "")
		}
	}
}

// setting takes the secrets from a named value. Lead is what stands before it
// when the whole setting is printed, if that is known.
func (c *collector) setting(name, value, lead string) {
	value = strings.TrimSpace(value)
	if len(value) < 4 || c.document(name, value) {
		return
	}
	told := hintOf(name)
	switch {
	case strings.Contains(value, "-----BEGIN ") || hasLogin(value):
	case isLocation(value):
		c.keysInPath(name, value)
	case told == surely && !namesItself(name, value):
		c.password(name, value, lead, "")
	case told == maybe && looksRandom(value), told != public && c.private && !isHarmless(value, told):
		c.found = append(c.found, secret{name: name, value: value})
		c.basicAuth(name, value)
	}
	// The public key of a hosted database is often a JWT. No other kind of token is public.
	if _, kind := tokenAt(value); told != public || strings.Contains(value, "://") || hasLogin(value) || kind != "" && kind != jwt {
		c.within(name, value)
	}
}

// password takes a value that is known to be meant as a secret.
func (c *collector) password(name, value, before, after string) {
	switch {
	case isPlaceholder(value):
	case !couldBeOrdinary(value) && (!c.ordinary[value] || looksRandom(value)):
		c.found = append(c.found, secret{name: name, value: value})
	case before != "" && !c.ordinary[value]:
		c.found = append(c.found, secret{name: name, value: value, before: before, after: after})
	}
}

// keysInPath takes the key that some services put in an address: https://rpc.example/v3/KEY.
func (c *collector) keysInPath(name, url string) {
	if !c.private || !strings.HasPrefix(url, "http") && !strings.HasPrefix(url, "ws") || isPublished(name) {
		return
	}
	for part := range strings.SplitSeq(address.Path(url), "/") {
		if len(part) >= 20 && span(part, "_-") == len(part) && !isWritten(part) {
			c.found = append(c.found, secret{name: name, value: part})
		}
	}
}

// basicAuth takes the password from the "user:password" that Docker and npm store as base64.
func (c *collector) basicAuth(name, value string) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	printable := !slices.ContainsFunc(decoded, func(b byte) bool { return b < ' ' || b > '~' })
	if _, password, ok := strings.Cut(string(decoded), ":"); ok && err == nil && printable {
		c.password(name, password, "", "")
	}
}

// within takes the secrets that are part of a longer text.
func (c *collector) within(name, text string) {
	for found := range logins(text, " \t\n\"") {
		written := text[found.start:found.end]
		c.password(name, written, found.before, "@")
		// A stock password is no secret on this machine or in a container, but it is one on a server.
		host := address.Host("x://" + text[found.end:])
		if c.private && strings.Contains(strings.Trim(host, digits+"."), ".") && !strings.HasSuffix(host, ".internal") && isStock(strings.ToLower(strings.TrimRight(written, digits))) {
			c.found = append(c.found, secret{name: name, value: written, before: found.before, after: "@" + host})
		}
		if decoded, err := url.PathUnescape(written); err == nil && decoded != written {
			c.password(name, decoded, "", "")
		}
	}
	for _, s := range slices.AppendSeq(slices.Collect(tokens(text)), assignments(text)) {
		c.found = append(c.found, secret{name: name, value: text[s.start:s.end]})
	}
	c.privateKeys(name, text)
}

func (c *collector) privateKeys(name, text string) {
	for s := range keyLines(text) {
		// This is "openssh-key-v1": the first line of every such key is much the same.
		if line := text[s.start:s.end]; !strings.HasPrefix(line, "b3BlbnNzaC1rZXktdjE") || len(line) > 70 {
			c.found = append(c.found, secret{name: name, value: line, whole: true})
		}
	}
}

// document takes the secrets from text if it is JSON, and reports whether it was.
func (c *collector) document(name, text string) bool {
	var tree any
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &tree) != nil {
		return false
	}
	c.tree(name, tree)
	return true
}

func (c *collector) tree(name string, tree any) {
	switch tree := tree.(type) {
	case string:
		c.setting(name, tree, "")
	case []any:
		for _, element := range tree {
			c.tree(name, element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			// Tokens are often filed under their host or kind: {"oauth": {"example.com": …}}.
			if text, ok := tree[key].(string); ok && hintOf(key) == unknown && len(text) >= 20 && looksRandom(text) && !strings.Contains(text, " ") && !isLocation(text) {
				if hintOf(name) >= maybe || strings.Contains(name, "oauth") || key == "access" || key == "refresh" {
					c.password(name, text, "", "")
				}
			}
			c.tree(key, tree[key])
		}
	}
}
