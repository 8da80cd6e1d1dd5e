package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"regexp"
	"strings"
)

// A model is botocore's definition of one service.
type model struct {
	Operations map[string]operation
	Shapes     map[string]shape
}

type operation struct {
	ReadOnly bool
	HTTP     struct{ Method string }
	Output   reference
}

type reference struct{ Shape string }

type shape struct {
	Type          string
	Sensitive     bool
	Enum          []string
	Members       map[string]reference
	Member, Value reference
}

func readModel(file string) (*model, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	var text io.Reader = opened
	if strings.HasSuffix(file, ".gz") {
		text, err = gzip.NewReader(opened)
		if err != nil {
			return nil, err
		}
	}
	m := &model{}
	return m, json.NewDecoder(text).Decode(m)
}

var (
	// A field of this name holds a credential. Further down, such names are mostly those of references to one.
	loginField = regexp.MustCompile(`(?i)(password|secretaccesskey|clientsecret|sharedsecret|privatekey|(access|auth|authorization|refresh|bearer)token|apikey|authkey)$`)
	// So does one of this name, if the model also marks it as sensitive.
	sensitiveField = regexp.MustCompile(`(?i)(password|passworddata|passphrase|credentials|secret|secret(string|binary|value)|token|(secret|secretaccess|private|api|preshared|stream|mac|activation)key|authcode)$`)
	pagingField    = regexp.MustCompile(`(?i)next|^client(request)?token|page|pagin|continu|idempot|block|device`)
	aboutLogin     = regexp.MustCompile(`Token|Credential|Key|Secret|Password|Auth|Session|Login|Certificate|Assume|Challenge|Tunnel|Export|Retrieve|capsulate`)
	readingVerb    = regexp.MustCompile(`^(Batch|Admin)?(Get|List|Describe|Search)`)
)

// showsLogin reports whether an operation returns a credential. A change asks anyway, so it counts only if that is what it is for.
func (m *model) showsLogin(name string, op operation) bool {
	if readingVerb.MatchString(name) {
		return m.holdsLogin(op.Output.Shape, 0, 3)
	}
	return aboutLogin.MatchString(name) && m.holdsLogin(op.Output.Shape, 0, 1)
}

func (m *model) holdsLogin(name string, depth, deepest int) bool {
	s := m.Shapes[name]
	if depth > deepest {
		return false
	}
	if inner := s.Member.Shape + s.Value.Shape; inner != "" {
		return m.Shapes[inner].Type == "structure" && m.holdsLogin(inner, depth, deepest)
	}
	for field, member := range s.Members {
		value := m.Shapes[member.Shape]
		isText := (value.Type == "string" || value.Type == "blob") && value.Enum == nil && !pagingField.MatchString(field)
		named := depth <= 1 && loginField.MatchString(field) || (value.Sensitive || s.Sensitive) && sensitiveField.MatchString(field)
		if isText && named || m.holdsLogin(member.Shape, depth+1, deepest) {
			return true
		}
	}
	return false
}

var wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)

// kebab spells an operation as a command: DescribeDBLogFiles is describe-db-log-files.
func kebab(name string) string {
	return strings.ToLower(wordStart.ReplaceAllString(wordStart.ReplaceAllString(name, "$1$3-$2$4"), "$1$3-$2$4"))
}
