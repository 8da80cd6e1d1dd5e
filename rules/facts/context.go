package facts

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"wicket/internal/action"
	"wicket/internal/address"
	"wicket/internal/files"
	"wicket/rules/facts/repo"
)

// A Context is where a tool is pointed.
type Context struct {
	Target action.Target // Name is empty if nothing says
	Tags   Tags          // Production, Local, or neither
	Fact   string        // "the kube context is prod-eu (~/.kube/config)"
}

// SetContext notes that the script switched a context, as `kubectl config use-context` does.
func (v *View) SetContext(kind, name string) {
	if v.contexts == nil {
		v.contexts = map[string]string{}
	}
	v.contexts[kind] = name
}

// A contextSearch is one search for a context. The first source that has a name wins.
type contextSearch struct {
	*View
	dir          string
	env          []string
	name, source string
}

func (l *contextSearch) try(name, source string) {
	if l.name == "" {
		l.name, l.source = strings.TrimSpace(name), source
	}
}

func (l *contextSearch) variables(names ...string) {
	for _, name := range names {
		l.try(action.Getenv(l.env, name), "$"+name)
	}
}

// file returns a tool's settings file: below the folder in a variable, or else below a folder of home.
func (l *contextSearch) file(variable, inHome, name string) (text, source string) {
	path := filepath.Join(cmp.Or(action.Getenv(l.env, variable), l.Home()+"/"+inHome), name)
	text, _ = files.ReadText(path)
	return text, l.Short(path)
}

func (l *contextSearch) result(kind action.TargetKind, what, identity string, others ...string) Context {
	if l.name == "" {
		return Context{}
	}
	return Context{
		Target: action.Target{Kind: kind, Name: l.name, Identity: cmp.Or(identity, l.name)},
		Tags:   l.nameTags(append([]string{l.name}, others...)...),
		Fact:   "the " + what + " is " + l.name + " (" + l.source + ")",
	}
}

// Context finds where a tool run in dir with env is pointed. named is what the
// command itself says (the value of --context, --profile or --host), or empty.
// "database" reads the environment; "dotenv-database" also the .env files that a tool would load.
func (v *View) Context(kind, named, dir string, env []string) Context {
	if env == nil {
		env = v.env()
	}
	l := &contextSearch{View: v, dir: dir, env: env}
	l.try(named, "the command")
	switched := func() { l.try(v.contexts[kind], "set earlier in the script") }
	switch kind {
	case "kube":
		switched()
		return l.kube()
	case "gcloud":
		l.variables("CLOUDSDK_CORE_PROJECT")
		switched()
		return l.gcloud()
	case "azure":
		switched()
		return l.azure()
	case "docker":
		l.variables("DOCKER_CONTEXT", "DOCKER_HOST", "CONTAINER_HOST")
		switched()
		return l.docker()
	case "repository":
		if found := v.repos.Find(dir); found != nil {
			config := found.Config()
			l.try(address.WithoutLogin(cmp.Or(config.Get("remote.upstream.url"), config.Get("remote.origin.url"))), "its remote")
		}
		context := l.result(action.Remote, "repository", "")
		context.Tags = 0 // its name says nothing of production, and the code host is never local
		return context
	case "database", "dotenv-database":
		return l.database(kind == "dotenv-database")
	}
	for _, source := range slices.Backward(v.known().Contexts) {
		if source.Name == kind {
			l.variables(source.Variables...)
			switched()
			return l.described(&source)
		}
	}
	return Context{}
}

type kubeconfig struct {
	Current  string `yaml:"current-context"`
	Contexts []struct {
		Name    string
		Context struct{ Cluster, Namespace string }
	}
	Clusters []struct {
		Name    string
		Cluster struct{ Server string }
	}
}

func loadKubeconfig(path string) *kubeconfig {
	var config kubeconfig
	text, _ := files.ReadText(path)
	_ = yaml.Unmarshal([]byte(text), &config) // what could be read still counts
	return &config
}

func (l *contextSearch) kube() Context {
	// Of several files, the first to set a thing wins.
	var all kubeconfig
	for _, path := range filepath.SplitList(cmp.Or(action.Getenv(l.env, "KUBECONFIG"), l.Home()+"/.kube/config")) {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = files.Join(l.Home(), rest)
		} else if !filepath.IsAbs(path) {
			path = files.Join(l.dir, path)
		}
		if config := l.kubeconfigs.Get(path, loadKubeconfig); config != nil {
			l.try(config.Current, l.Short(path))
			all.Contexts, all.Clusters = append(all.Contexts, config.Contexts...), append(all.Clusters, config.Clusters...)
		} else if l.IsProduction(files.Base(path)) {
			l.try(files.Base(path), "$KUBECONFIG")
		}
	}
	var cluster, namespace, server string
	for _, context := range slices.Backward(all.Contexts) {
		if context.Name == l.name {
			cluster, namespace = context.Context.Cluster, context.Context.Namespace
		}
	}
	for _, listed := range slices.Backward(all.Clusters) {
		if listed.Name == cluster {
			server = listed.Cluster.Server
		}
	}
	if l.IsLocal(l.name) {
		namespace = ""
	}
	found := l.result(action.Cluster, "kube context", cmp.Or(server, cluster), cluster, namespace, server)
	if found.Tags == 0 && l.IsLocal(server) {
		found.Tags = Local
	}
	return found
}

func (l *contextSearch) gcloud() Context {
	active, _ := l.file("CLOUDSDK_CONFIG", ".config/gcloud", "active_config")
	active = cmp.Or(action.Getenv(l.env, "CLOUDSDK_ACTIVE_CONFIG_NAME"), strings.TrimSpace(active), "default")
	if l.name != "" {
		return l.result(action.Account, "Google Cloud project", "")
	}
	text, source := l.file("CLOUDSDK_CONFIG", ".config/gcloud", "configurations/config_"+active)
	l.try(repo.ParseConfig(text).Get("core.project"), source)
	return l.result(action.Account, "Google Cloud project", "", active)
}

func (l *contextSearch) azure() Context {
	var profile struct {
		Subscriptions []struct {
			ID, Name  string
			IsDefault bool
		}
	}
	text, source := l.file("AZURE_CONFIG_DIR", ".azure", "azureProfile.json")
	_ = json.Unmarshal([]byte(text), &profile)
	for _, subscription := range profile.Subscriptions {
		if l.name == "" && subscription.IsDefault || l.name == subscription.ID || l.name == subscription.Name {
			l.name, l.source = subscription.Name, cmp.Or(l.source, source)
			return l.result(action.Account, "Azure subscription", subscription.ID)
		}
	}
	return l.result(action.Account, "Azure subscription", "")
}

func (l *contextSearch) docker() Context {
	var config struct{ CurrentContext string }
	text, source := l.file("DOCKER_CONFIG", ".docker", "config.json")
	_ = json.Unmarshal([]byte(text), &config)
	l.try(config.CurrentContext, source)
	l.try("default", "nothing names another")
	endpoint := ""
	folder := cmp.Or(action.Getenv(l.env, "DOCKER_CONFIG"), l.Home()+"/.docker")
	described, _ := filepath.Glob(folder + "/contexts/meta/*/meta.json")
	for _, path := range described {
		var meta struct {
			Name      string
			Endpoints struct{ Docker struct{ Host string } }
		}
		if text, _ := files.ReadText(path); json.Unmarshal([]byte(text), &meta) == nil && meta.Name == l.name {
			endpoint = meta.Endpoints.Docker.Host
		}
	}
	found := l.result(action.Host, "Docker context", endpoint, endpoint)
	if found.Tags == 0 && (l.name == "default" || l.IsLocal(endpoint)) {
		found.Tags = Local
	}
	return found
}

func databaseVariables() []string {
	return []string{
		"DATABASE_URL", "DATABASE_URI", "DB_URL", "POSTGRES_URL", "MYSQL_URL", "MONGODB_URI", "MONGO_URL",
		"SQLALCHEMY_DATABASE_URI", "SPRING_DATASOURCE_URL", "DB_HOST", "DATABASE_HOST", "POSTGRES_HOST", "PGHOST", "MYSQL_HOST",
	}
}

func (l *contextSearch) database(withDotenv bool) Context {
	l.variables(databaseVariables()...)
	for dir := l.dir; withDotenv && l.name == "" && filepath.IsAbs(dir); dir = files.Parent(dir) {
		// Loaders differ on whether .env.local wins, so a production address in either counts.
		for _, name := range []string{".env", ".env.local", "prisma/.env"} {
			file := l.dotenvAt(l.fileAt(files.Join(dir, name)).disk)
			for _, key := range databaseVariables() {
				if value := file.Get(key); value != "" && (l.name == "" || l.IsProduction(value) && !l.IsProduction(l.name)) {
					l.name, l.source = value, key+" in "+l.Short(files.Join(dir, name))
				}
			}
		}
		if len(dir) <= len(l.workspaceOf(dir)) || l.workspaceOf(dir) == "" {
			break
		}
	}
	url := l.name
	if url == "" {
		return Context{}
	}
	// From here on the address, which may hold a password, is left out.
	host, port := address.HostPort(url)
	l.name = cmp.Or(host, "a local file")
	found := l.result(action.Host, "database", strings.TrimSuffix(l.name+":"+port, ":"))
	found.Tags = l.nameTags(url)
	return found
}
