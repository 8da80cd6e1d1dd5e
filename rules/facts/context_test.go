package facts

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTellingProductionFromLocal(t *testing.T) {
	knowledge := packs()
	knowledge.Add(Knowledge{Production: Names{Hosts: []string{"10.0.0.5", "*.corp.example", "127.0.0.1:6543"}}})
	m := New(Config{Env: []string{}, Knowledge: knowledge})
	for want, names := range map[Tags][]string{
		Production: {
			"prod-eu", "db.prod.example.com", "shop_PROD", "prod2", "arn:aws:eks:eu:1:cluster/prod", "postgres://u:p/w@d@db.example.com/shop_production",
			"deploy@app.prod.example.com:/srv", "host=10.0.0.5 port=5432", "https://a.corp.example/x", "postgres://127.0.0.1:6543/x",
		},
		Local: {"localhost:3000", "http://[::1]:80/prod", "127.0.0.2", "kind-dev", "/var/run/postgresql", "sqlite:///app.db", "postgres://u:prod@localhost/x", "u:p@tcp(localhost:3306)/x"},
		0: {
			"products.example.com", "non-prod", "reproduce", "https://example.com/prod?x=@localhost", "localhost.example.com", "kind-x.example.com",
			"http://localhost@example.com/", "http://example.com/@localhost", "http://example.com#@localhost", "",
		},
	} {
		for _, name := range names {
			if got := m.nameTags(name); got != want {
				t.Errorf("%q is %q, want %q", name, got, want)
			}
		}
	}
}

func TestContexts(t *testing.T) {
	t.Parallel()
	s := newScene(t, `mkdir -p ~/.kube ~/.config/gcloud/configurations ~/.azure ~/.docker/contexts/meta/1 .terraform
		echo '{current-context: blue, contexts: [{name: blue, context: {cluster: prod-eu}}, {name: mine, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "https://127.0.0.1:6443"}}]}' > ~/.kube/config
		echo 'current-context: staging' > other.yaml; echo work > ~/.config/gcloud/active_config
		printf '[core]\r\nproject = shop-prod\r\n' > ~/.config/gcloud/configurations/config_work
		printf '\357\273\277{"subscriptions":[{"id":"1","name":"Dev"},{"id":"2","name":"Production","isDefault":true}]}' > ~/.azure/azureProfile.json
		echo '{"Name":"far","Endpoints":{"docker":{"Host":"ssh://app.prod.example.com"}}}' > ~/.docker/contexts/meta/1/meta.json
		echo prod > .terraform/environment
		printf 'DATABASE_URL=postgres://u:hunter2@db.prod.example.com:5432/x\nHTTPS_PROXY=http://proxy.prod.example.com\n' > .env`)
	for _, c := range []struct{ kind, named, env, want string }{
		{"kube", "", "", "blue production"},
		{"kube", "mine", "", "mine local"},
		{"kube", "", "KUBECONFIG=other.yaml:~/.kube/config", "staging "},
		{"aws", "", "", " "},
		{"aws", "", "AWS_PROFILE=prod", "prod production"},
		{"gcloud", "", "", "shop-prod production"},
		{"gcloud", "sandbox", "", "sandbox "},
		{"azure", "", "", "Production production"},
		{"azure", "1", "", "Dev "},
		{"docker", "", "", "default local"},
		{"docker", "far", "", "far production"},
		{"terraform", "", "", "prod production"},
		{"database", "", "", " "},
		{"dotenv-database", "", "", "db.prod.example.com production"},
		{"dotenv-database", "", "DATABASE_URL=postgres://localhost/x", "localhost local"},
	} {
		got := s.script().Context(c.kind, c.named, s.Dir, []string{c.env})
		if got.Target.Name+" "+got.Tags.String() != c.want || strings.Contains(fmt.Sprint(got), "hunter2") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	v := s.script()
	v.SetContext("kube", "mine")
	if v.Context("kube", "", s.Dir, nil).Tags != Local {
		t.Error("a switch of context was forgotten")
	}
	hosts := s.machine.ProductionHosts([]string{"REDIS_HOST=cache.prod.example.com", "NODE_ENV=production", "NPM_CONFIG_REGISTRY=https://npm.prod.example.com"})
	if !slices.Equal(hosts, []string{"cache.prod.example.com", "db.prod.example.com:5432"}) {
		t.Errorf("production hosts: %v", hosts)
	}
}
