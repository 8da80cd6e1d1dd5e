package reviewer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"wicket/internal/address"
)

const (
	largestReply = 1 << 20
	// OpenAI's reasoning models refuse the old name, and many local servers ignore the new one.
	oldLimit, newLimit = "max_tokens", "max_completion_tokens"
)

type client struct {
	api
	url, model, key, keyEnv string
	http                    http.Client
	usesNewLimit            atomic.Bool
	rest                    rest
}

func newClient(config Config, key string) (*client, error) {
	vendor, known := apiNamed(config.API)
	if !known {
		return nil, fmt.Errorf(`api %q is not "openai" or "anthropic"; a local server such as Ollama is "openai"`, config.API)
	}
	base, err := url.Parse(cmp.Or(config.URL, vendor.home))
	switch {
	case config.Model == "":
		return nil, errors.New("model is missing; name the one to ask")
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https":
		return nil, errors.New(`url is not an http or https address; write one such as "http://localhost:11434/v1"`)
	case base.User != nil:
		return nil, errors.New("url holds a login; put the key in a variable, and name that in key_env")
	case !isVariableName(config.KeyEnv):
		return nil, errors.New("key_env must be the name of a variable, not the key itself")
	case config.KeyEnv != "" && base.Scheme == "http" && !address.IsNearby(base.Hostname()):
		return nil, errors.New("url would send the key unencrypted; use https, or a loopback or private address")
	}
	c := &client{api: vendor, url: vendor.endpoint(*base), model: config.Model, key: key, keyEnv: config.KeyEnv}
	// A redirect would carry the dossier, and Anthropic's key header, to a host that the user never named.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.usesNewLimit.Store(base.Hostname() == "api.openai.com")
	return c, nil
}

func isVariableName(name string) bool {
	return !strings.ContainsFunc(strings.ToUpper(name), func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
}

// complete returns the model's reply. Neither that nor an error ever holds the key.
func (c *client) complete(ctx context.Context, p prompt) (reply, error) {
	if c.keyEnv != "" && c.key == "" {
		return reply{}, errors.New("the variable that key_env names is not set; export it before starting wicket")
	}
	if err := c.rest.check(); err != nil {
		return reply{}, err
	}
	answer, err := c.negotiate(ctx, p)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if !errors.Is(err, context.Canceled) {
		c.rest.note(err)
	}
	if err != nil {
		return reply{}, err
	}
	answer.text = c.withoutKey(answer.text)
	return withoutThinking(answer), nil
}

// negotiate finds out from the server's complaint how it wants the token limit.
func (c *client) negotiate(ctx context.Context, p prompt) (reply, error) {
	useNew := c.usesNewLimit.Load()
	send := func() (reply, error) { return c.post(ctx, p, useNew) }
	answer, err := retry(ctx, send)
	if complains(err, newLimit) {
		useNew = !useNew
		answer, err = retry(ctx, send)
		if !complains(err, newLimit) {
			c.usesNewLimit.Store(useNew)
		}
	}
	// A reasoning model that is given one token may fail rather than stop short.
	if p.tokens == 1 && complains(err, "tokens") {
		return reply{cut: true}, nil
	}
	return answer, err
}

func complains(err error, about string) bool {
	refusal, ok := errors.AsType[*statusError](err)
	return ok && (refusal.status == http.StatusBadRequest || refusal.status == http.StatusUnprocessableEntity) && strings.Contains(refusal.body, about)
}

func (c *client) post(ctx context.Context, p prompt, useNewLimit bool) (reply, error) {
	fields, limit := c.fields(p), oldLimit
	if useNewLimit {
		limit = newLimit
	}
	fields["model"], fields[limit] = c.model, p.tokens
	body, err := json.Marshal(fields)
	if err != nil {
		return reply{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	c.authorise(request.Header, c.key)
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, &connectionError{errors.Unwrap(err)} // without the URL, whose query may hold a key
	}
	defer response.Body.Close()
	switch body, err = io.ReadAll(io.LimitReader(response.Body, largestReply)); {
	case err != nil:
		return reply{}, &connectionError{err}
	case response.StatusCode != http.StatusOK:
		return reply{}, &statusError{response.StatusCode, response.Header, c.withoutKey(string(body))}
	}
	return c.read(body)
}

func (c *client) withoutKey(text string) string {
	const shortestKey = 8 // local servers are given dummies such as "x"
	if len(c.key) < shortestKey {
		return text
	}
	return strings.ReplaceAll(text, c.key, "[key]")
}
