package secrets

import (
	"slices"
	"strings"
)

// A hint is what a name says about its value.
type hint int

const (
	public  hint = iota // a path, an id, a public key
	unknown             // the value's shape must tell
	maybe               // KEY, AUTH: secret if the value looks random
	surely              // PASSWORD, TOKEN: secret unless it is a placeholder
)

func hintOf(name string) hint {
	words := splitName(name)
	if len(words) == 0 || isPublicEnding(words[len(words)-1]) {
		return public
	}
	result := unknown
	for i, word := range words {
		switch word {
		case "public", "publishable", "pub", "anon", "fingerprint", "checksum", "sha", "sha256", "commit":
			if result != surely && !slices.ContainsFunc(words[i:], isSecretWord) {
				return public
			}
		case "git", "build", "source", "deploy", "image":
			if result == unknown && i+2 == len(words) && words[i+1] == "hash" {
				return public
			}
		case "key", "keys":
			result = max(result, keyHint(words[:i]))
		case "auth", "authorization", "credential", "credentials", "creds", "pat", "salt", "pepper", "cookie", "bearer", "sig", "jwt", "seed", "pw":
			result = max(result, maybe)
		case "pass", "pwd":
			if len(words) > 1 || name == "Pwd" || word == "pass" {
				result = surely
			}
		default:
			if isSecretWord(word) {
				result = surely
			}
		}
	}
	return result
}

func isSecretWord(word string) bool {
	for _, ending := range [...]string{"secret", "secrets", "token", "password", "passwd", "passphrase", "apikey", "mnemonic"} {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// isPublished reports whether a name says that its value goes to every browser.
func isPublished(name string) bool { return slices.Contains(splitName(name), "public") }

// namesItself is true of PASSWORD_RESET_VIEW=reset-password: a setting about secrets, in the words of its own name.
func namesItself(name, value string) bool {
	words := splitName(name)
	return !isSecretWord(words[len(words)-1]) && words[len(words)-1] != "key" && isWritten(value) && !strings.ContainsAny(value, digits) &&
		slices.ContainsFunc(splitName(value), func(word string) bool { return slices.Contains(words, word) })
}

// keyHint tells the keys that unlock something from those that look it up.
func keyHint(before []string) hint {
	if len(before) > 0 {
		switch before[len(before)-1] {
		case "api", "access", "private", "master", "encryption", "signing", "license":
			return surely
		case "cache", "partition", "sort", "primary", "idempotency", "routing", "object", "project", "site", "config", "gpg", "host":
			return public
		}
	}
	return maybe
}

// isPublicEnding reports whether a name that ends in word is about a secret, and holds none.
func isPublicEnding(word string) bool {
	switch word {
	case "file", "path", "dir", "sock", "socket", "url", "uri", "endpoint", "host", "hostname", "domain", "port", "region",
		"name", "id", "ids", "arn", "user", "username", "email", "type", "kind", "method", "mode", "provider", "backend", "store",
		"algorithm", "alg", "format", "prefix", "version", "issuer", "audience", "scope", "scopes", "command", "cmd", "helper", "process",
		"ttl", "expiry", "expiration", "expires", "in", "at", "timeout", "lifetime", "length", "size", "limit", "enabled", "required",
		"env", "var", "field", "policy", "cert", "certificate", "bucket", "uuid", "revision",
		"release", "rev", "ref", "tag", "build", "digest", "route", "header", "param", "color", "colour", "model", "locale", "pattern", "regex":
		return true
	}
	return false
}

// splitName returns the words of NAMES_LIKE_THIS and namesLikeThis, in lower case.
func splitName(name string) []string {
	var words []string
	for _, piece := range pieces(name) {
		start := 0
		for i := 1; i < len(piece); i++ {
			if isLower(piece[i-1]) && isUpper(piece[i]) {
				words, start = append(words, strings.ToLower(piece[start:i])), i
			}
		}
		words = append(words, strings.ToLower(piece[start:]))
	}
	for i, word := range words {
		if word != "sha256" {
			words[i] = strings.TrimRight(word, digits)
		}
	}
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}
