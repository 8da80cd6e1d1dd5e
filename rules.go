// Package wicket holds the default policy, which sits at the top of the
// repository for people to copy.
package wicket

import _ "embed"

// DefaultRules is the text of rules.toml.
//
//go:embed rules.toml
var DefaultRules string
