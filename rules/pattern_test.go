package rules

import "testing"

func TestPatterns(t *testing.T) {
	e := scene(t)
	for _, test := range []struct{ pattern, matches, passes string }{
		{"acme repo add", "acme --verbose repo --region eu add x", "acme add repo"},
		{"acme {a,b-*}", "/opt/bin/acme b-c/d", "acme bc"},
		{"acme ... drop", "acme a b drop", "acme a b dropped"},
		{"acme stash $", "acme stash -q", "acme stash pop"},
		{"rm -rf out", "rm out --force -R", "rm -r out"},
		{"acme -rf", "acme -f -vr", "acme -r"},
		{"kubectl delete -n shop", "kubectl --namespace=shop delete pod a", "kubectl delete -n other pod shop"},
		{"acme -X={POST,PUT}", "acme -sXpost", "acme -X GET"},
		{"acme publish !--dry-run", "acme publish --dry-run=false", "acme --dry-run publish"},
		{"STAGE=prod* acme", "export STAGE=Production; acme", "STAGE=prod true; acme"},
		{"make\u00a0deploy", "make -C a all deploy", "make -C deploy"},
		{"python3 x.py", "python3.12 -u x.py", "python3 y.py x.py"},
		{"podman rm", "podman rm a", "docker rm a"},
		{"docker compose stop", "docker-compose stop", "docker stop"},
		{"docker-compose stop", "docker-compose stop", "docker-compose up"},
		{"./scripts/ship.sh", "bash scripts/ship.sh", "cat scripts/ship.sh"},
		{"acme drop", "acme drop", "acme drop --help"},
	} {
		for script, want := range map[string]bool{test.matches: true, test.passes: false} {
			if got, err := e.Matches(test.pattern, script); got != want || err != nil {
				t.Errorf("%q on %q: got %v, %v", test.pattern, script, got, err)
			}
		}
	}
}
