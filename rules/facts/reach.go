package facts

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
)

// reach returns what a fetch or an upload amounts to.
func (v *View) reach(e action.Effect) Outcome {
	host := address.Host(e.Target)
	// The start of an address is often all that matters, as in http://localhost:$PORT.
	if e.Unknown && (host == "" || strings.ContainsAny(host, "$`\x00")) {
		o := Outcome{Op: e.Op, Path: e.Target}
		if v.Action.Shallow {
			o.Tags = Unknown
		}
		return o
	}
	server := e.Target
	if !strings.Contains(server, "://") {
		server, _, _ = strings.Cut(server, "/")
	}
	tags := v.nameTags(server)
	if v.isNewAfterSuspect(host) && !tags.Any(Local) && !v.isRemoteHost(host) {
		tags |= NewOrigin
	}
	return v.hostOutcome(e, host, tags)
}

// connect returns what a connection amounts to, or with no port the look-up of a name.
func (v *View) connect(e action.Effect) Outcome {
	host, port := address.HostPort(e.Target)
	var tags Tags
	if v.IsLocal(host) || v.IsLocal(e.Address) {
		tags = Local
	}
	isWeb := port == "80" || port == "443"
	switch {
	case port == "", v.config.AgentPaths != nil && v.Action.Actor.Agent && port == "443": // its own fetches only read
	case v.isListedProduction(port, host, address.Host(e.Address)) || !isWeb && tags == 0 && v.IsProduction(host):
		tags = Production
	}
	if migration := v.Action.Migration; migration != 0 && port != "" && (!isWeb || migration&action.OverWeb != 0) {
		tags |= v.resetTag()
		if !tags.Any(Local) {
			tags |= Migrated
		}
	}
	isNew := v.isNewAfterSuspect(host) && !v.Action.Actor.Agent && !v.Action.Actor.Helper
	if v.Action.Holds != nil {
		tags |= Holding
	}
	switch {
	case !isNew && !tags.Any(Holding):
	case tags.Any(Local):
		tags |= KnownHost
	case v.known().network().collectors.match(host):
		tags |= Collector
	case v.knowsHost(host):
		tags |= KnownHost
	}
	if isNew && !tags.Any(KnownHost) {
		tags |= NewOrigin
	}
	return v.hostOutcome(e, host, tags)
}

// connectLocally returns what a connection to a socket in the file system amounts to.
func (v *View) connectLocally(e action.Effect) []Outcome {
	name := strings.ToLower(files.Base(e.Target))
	if v.resetTag() == 0 || !slices.ContainsFunc([]string{"pgsql", "mysql", "mariadb", "mongo"}, func(server string) bool { return strings.Contains(name, server) }) {
		return nil
	}
	return []Outcome{v.hostOutcome(e, e.Target, Local|Reset)}
}

func (v *View) resetTag() Tags {
	if v.Action.Migration&action.Resets != 0 {
		return Reset
	}
	return 0
}

func (v *View) isListedProduction(port, name, ip string) bool {
	return slices.ContainsFunc(v.ProductionHosts(v.env()), func(listed string) bool {
		host, listedPort := address.HostPort(listed)
		return (globMatches(host, name) || ip != "" && globMatches(host, ip)) && (listedPort == "" || listedPort == port)
	})
}

// isNewAfterSuspect reports whether a host is first reached after suspect output. Before any, it notes the host.
func (v *View) isNewAfterSuspect(host string) bool {
	reached := v.recalls(fetchedHosts, cmp.Or(host, "."))
	if !v.Action.Suspect && !reached {
		v.note(fetchedHosts, cmp.Or(host, "."), true)
	}
	return v.Action.Suspect && !reached
}

func (v *View) hostOutcome(e action.Effect, host string, tags Tags) Outcome {
	return Outcome{Op: e.Op, Path: e.Target, Tags: tags, Explain: func() Detail {
		d := Detail{Targets: []action.Target{{Kind: action.Host, Name: host, Identity: host}}, Impact: host}
		if tags.Any(Production) {
			d.Impact += ", a production host"
		}
		if tags.Any(Holding) {
			d.Impact = cmp.Or(files.Base(v.Action.Actor.Program), "The program") + " has read " + v.describeHeld() + ", and could send that to " + d.Impact
		}
		if e.Op != action.Fetch {
			d.Irreversible = "What " + host + " receives cannot be called back."
		}
		return d
	}}
}

func (v *View) describeHeld() string {
	var names []string
	for _, held := range v.Action.Holds {
		name := v.Short(held.Source)
		if filepath.IsAbs(held.Source) && v.secrets.Has(held.Source) {
			name += " (" + List(v.secrets.Of(held.Source).Names()) + ")"
		}
		if held.Route != "" {
			name += " by way of " + v.Short(held.Route)
		}
		names = append(names, name)
	}
	return List(names)
}

func (v *View) isRemoteHost(host string) bool {
	for _, root := range v.roots() {
		if found := v.repos.At(root); found != nil {
			for _, setting := range found.Config() {
				if address.Host(setting.Value) == host && strings.HasPrefix(setting.Key, "remote.") && strings.HasSuffix(setting.Key, "url") {
					return true
				}
			}
		}
	}
	return false
}
