package git

import (
	"cmp"
	"slices"
	"strings"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/rules/facts"
	"wicket/rules/facts/repo"
)

// A remote is where a push goes.
type remote struct {
	name, url string
	tags      facts.Tags
}

// reach adds a fetch from an address that the command spells out.
func (c *command) reach(word string) {
	if address.IsRemote(word) && !unknown(word) {
		c.apply(action.Effect{Op: action.Fetch, Target: address.WithoutLogin(word)}, facts.Unstated)
	}
}

func (c *command) findRemote(config repo.Config) remote {
	branch := "branch." + shortRef(c.head())
	name := cmp.Or(c.operand(0), c.value("--repo"), config.Get(branch+".pushremote"), config.Get("remote.pushdefault"), config.Get(branch+".remote"), "origin")
	url := cmp.Or(config.Get("remote."+name+".pushurl"), config.Get("remote."+name+".url"))
	r := remote{name: name, url: address.WithoutLogin(cmp.Or(url, name))}
	var saved repo.Config
	if c.repo != nil {
		saved = c.repo.Config()
	}
	known := slices.ContainsFunc(saved, func(s repo.Setting) bool {
		return strings.HasPrefix(s.Key, "remote.") && address.WithoutLogin(s.Value) == r.url
	})
	switch origin := config.Get("remote.origin.url"); {
	case !address.IsRemote(r.url) || c.view.IsLocal(r.url):
		r.tags = facts.Local
	case url == "" && !known:
		r.name, r.tags = address.Host(r.url), facts.NewOrigin
	case c.repo != nil && !known,
		// Adding a remote in one call and pushing to it in the next is no different.
		origin != "" && address.Host(origin) != address.Host(r.url) && len(c.refs("refs/remotes/"+name+"/")) == 0:
		r.tags = facts.NewOrigin
	}
	if address.IsRemote(r.url) && c.view.IsProduction(address.Host(r.url)) || url != "" && c.view.IsProduction(name) {
		r.tags |= facts.Production
	}
	return r
}

func (c *command) push() {
	config := c.config()
	to := c.findRemote(config)
	if path := strings.TrimPrefix(to.url, "file://"); strings.ContainsAny(path, "/.") && !address.IsRemote(path) && !unknown(c.path(path)) &&
		c.view.InScratch(c.view.Resolve(c.path(path), true)) {
		return
	}
	forced := c.has("-f", "--force", "--force-with-lease")
	refspecs := c.rest()
	switch mode := config.Get("push.default"); {
	case c.has("--mirror") || config.True("remote."+to.name+".mirror"):
		c.dropRemote(to, "*", "Every branch and tag on "+to.name+" that this clone lacks; the others are overwritten")
		refspecs, forced = []string{heads + "*"}, true
	case c.has("--all", "--branches"):
		refspecs = []string{heads + "*"}
	case len(refspecs) > 0 || c.has("--tags"):
	case config.Get("remote."+to.name+".push") != "":
		refspecs = config.All("remote." + to.name + ".push")
	case mode == "matching":
		refspecs = []string{":"}
	case mode == "upstream" || mode == "tracking":
		refspecs = []string{"HEAD:" + cmp.Or(config.Get("branch."+shortRef(c.head())+".merge"), c.head())}
	default:
		refspecs = []string{"HEAD"}
	}
	if c.has("--prune") {
		c.dropRemote(to, "*", "Every matching branch on "+to.name+" that this clone lacks")
	}
	if c.has("--tags") {
		c.update(to, "", tags+"*", forced)
	}
	for i := 0; i < len(refspecs); i++ {
		refspec := refspecs[i]
		if refspec == "tag" && i+1 < len(refspecs) {
			i++
			refspec = tags + refspecs[i]
		}
		c.pushRefspec(to, refspec, forced)
	}
}

func (c *command) pushRefspec(to remote, refspec string, forced bool) {
	refspec, plus := strings.CutPrefix(refspec, "+")
	forced = forced || plus
	if refspec == ":" {
		refspec = heads + "*"
	}
	source, target, paired := strings.Cut(refspec, ":")
	switch {
	case c.has("-d", "--delete"):
		c.dropRemote(to, source, "")
	case paired && source == "":
		c.dropRemote(to, target, "")
	case strings.Contains(source, "*"):
		before, after, _ := strings.Cut(source, "*")
		matched := slices.DeleteFunc(c.refs("refs/"), func(ref string) bool { return !wildcard(source, ref) })
		for _, ref := range matched {
			c.update(to, ref, strings.Replace(cmp.Or(target, source), "*", ref[len(before):len(ref)-len(after)], 1), forced)
		}
		if len(matched) == 0 {
			c.update(to, "", cmp.Or(target, source), forced)
		}
	default:
		local := c.fullName(source)
		target = cmp.Or(target, local, source)
		// A version that is no ref yet is a tag that an earlier command makes.
		version := local == "" && strings.Contains(source, ".") && strings.IndexAny(strings.TrimPrefix(source, "v"), "0123456789") == 0
		if isTag := version || strings.HasPrefix(local, tags); !strings.HasPrefix(target, "refs/") && isTag {
			target = tags + target
		} else if !strings.HasPrefix(target, "refs/") {
			target = heads + strings.TrimPrefix(target, "heads/")
		}
		c.update(to, local, target, forced)
	}
}

// tracking returns this clone's record of a remote branch.
func tracking(to remote, ref string) string { return "refs/remotes/" + to.name + "/" + shortRef(ref) }

func (c *command) remoteTargets(to remote, ref string) []action.Target {
	name := strings.ReplaceAll(shortRef(ref), Unknown, "…")
	return []action.Target{
		{Kind: action.GitRef, Name: name, Identity: to.url + " " + name, State: c.ref(tracking(to, ref))},
		{Kind: action.Remote, Name: to.name, Identity: to.url},
	}
}

func (c *command) update(to remote, local, target string, forced bool) {
	op, marks, name := facts.Push, to.tags, strings.ReplaceAll(shortRef(target), Unknown, "…")
	if forced {
		marks |= facts.Forced
	}
	if strings.HasPrefix(target, tags) {
		op = facts.PushTag
	} else if c.view.IsSharedBranch(name) || c.repo != nil && c.repo.Symbolic("refs/remotes/"+to.name+"/HEAD") == tracking(to, target) {
		marks |= facts.DefaultBranch
		if c.view.IsProduction(name) {
			marks |= facts.Production
		}
	}
	ours, theirs := c.ref(local), c.ref(tracking(to, target))
	if op == facts.Push && c.repo != nil && !unknown(target) {
		if forced && !marks.Any(facts.DefaultBranch) && c.replacesOnlyOwn(tracking(to, target), ours) {
			marks |= facts.Made
		}
		if c.script.pushed == nil {
			c.script.pushed = map[string]bool{}
		}
		c.script.pushed[tracking(to, target)] = true
		c.view.Tell(action.Pushed, c.repo.Common+"/"+tracking(to, target))
	}
	c.script.merged = append(c.script.merged, ours)
	targets := c.remoteTargets(to, target)
	// A script may commit before it pushes, so the approval binds what is there and not what is sent.
	c.add(facts.Outcome{Op: op, Tags: marks, Path: to.url, Explain: func() facts.Detail {
		detail := facts.Detail{Targets: targets, Impact: name + " on " + to.name, Irreversible: "Others can fetch what was pushed."}
		if name == "*" {
			detail.Impact = "Every matching ref on " + to.name
		}
		if to.url != to.name {
			detail.Impact += " (" + to.url + ")"
		}
		if ours != "" && theirs != "" {
			if added, _ := c.commits(ours, []string{theirs}); len(added) > 0 {
				detail.Impact += " gains " + countCommits(added)
			}
			if lost, _ := c.commits(theirs, []string{ours}); forced && len(lost) > 0 {
				detail.Impact += ". It loses " + countCommits(lost) + ": " + quoted(subjectsOf(lost))
			}
		}
		if forced {
			detail.Irreversible = "Commits that others pushed since the last fetch are overwritten."
		}
		detail.Facts = []string{detail.Impact}
		return detail
	}})
}

func (c *command) dropRemote(to remote, ref, impact string) {
	targets := c.remoteTargets(to, ref)
	if impact == "" {
		impact = targets[0].Name + " on " + to.name + " (" + to.url + ")"
	}
	c.add(c.describe(facts.DropRemote, to.tags, to.url, facts.Detail{
		Targets: targets, Impact: impact, Facts: []string{impact},
		Irreversible: "wicket cannot restore a remote's branches or tags.",
	}))
}

// replacesOnlyOwn reports whether a forced push can lose nothing but the agent's commits. Only a plain lease makes sure that the remote is as last fetched.
func (c *command) replacesOnlyOwn(trackingRef, ours string) bool {
	leased := c.has("--force-with-lease") && !strings.Contains(c.value("--force-with-lease"), ":") && !c.has("-f", "--force") &&
		!slices.ContainsFunc(c.rest(), func(refspec string) bool { return strings.HasPrefix(refspec, "+") })
	theirs := c.ref(trackingRef)
	if !leased || c.script.fetched && c.view.Action.Shallow || theirs != "" && !c.view.WasPushed(c.repo.Common+"/"+trackingRef) {
		return false
	} else if theirs == "" {
		return c.script.pushed[trackingRef] && !c.view.Action.Shallow // the push itself is judged again
	}
	kept := []string{ours}
	if c.script.committed { // what is pushed is not known yet, so any commit of the branch may go
		kept = nil
		for _, name := range c.refs("refs/remotes/") {
			if name != trackingRef {
				kept = append(kept, c.ref(name))
			}
		}
	}
	replaced, ok := c.commits(theirs, kept)
	return ok && c.owns(replaced)
}
