//go:build agents && packages

package fieldtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"wicket/internal/testkit"
)

const firstRelease = "c4bfd48"

// A format is how to handle one kind of package, in scripts that find it in the folder $DIST.
type format struct {
	name, binary             string
	install, upgrade, remove string
	manual, manPage          string // globs
}

var formats = []format{
	{
		name: "deb", binary: "/usr/bin/wicket", manual: "/usr/share/doc/wicket", manPage: "/usr/share/man/man1/wicket.1.gz",
		// Slim images leave manuals out, unless told otherwise.
		install: `dpkg --path-include='/*' -i "$DIST"/*.deb`,
		upgrade: `dpkg --refuse-downgrade -i "$DIST"/*.deb`,
		remove:  "dpkg --purge wicket",
	},
	{
		name: "rpm", binary: "/usr/bin/wicket", manual: "/usr/share/doc/wicket", manPage: "/usr/share/man/man1/wicket.1.gz",
		install: `rpm -i "$DIST"/*.rpm`,
		upgrade: `rpm -U "$DIST"/*.rpm`,
		remove:  "rpm -e wicket",
	},
	{
		name: "archive", binary: "/usr/local/bin/wicket", manual: "/opt/wicket_*", manPage: "/opt/wicket_*/extras/man/wicket.1.gz",
		install: unpack, upgrade: unpack,
		remove: "rm -r /usr/local/bin/wicket /opt/wicket_*",
	},
}

const unpack = `mkdir -p /opt && tar -xzf "$DIST"/*.tar.gz -C /opt --no-same-owner && mv /opt/wicket_*/wicket /usr/local/bin`

// onThrowawayRoot runs its arguments on an overlay of the root, with the checkout hidden. Only the temporary folder is the machine's own.
const onThrowawayRoot = `
mount -t tmpfs none "$LAYERS"
cd "$LAYERS"
mkdir upper work root
mount -t overlay none -o lowerdir=/,upperdir=upper,workdir=work root
for kept in /dev /proc "${TMPDIR:-/tmp}" ${WICKET_AGENTS:+"$WICKET_AGENTS"}; do
	mkdir -p "root$kept"
	mount --rbind "$kept" "root$kept"
done
[ ! -d "root$CHECKOUT" ] || mount -t tmpfs none "root$CHECKOUT"
cd root
pivot_root . mnt # under chroot the agents could have no namespaces
umount --lazy /mnt
"$@" && exit # bash stays, as process 1
`

// TestPackages builds this checkout's packages and the first release's, and runs itself again for each format, on a throwaway root.
func TestPackages(t *testing.T) {
	if os.Getenv("WICKET_TEST_PACKAGES") != "" {
		for _, f := range formats {
			t.Run(f.name, f.try)
		}
		return
	}
	testkit.Needs(t, "goreleaser", "dpkg", "rpm", "unshare", "pivot_root")
	claude().find(t)
	if os.Getuid() != 0 {
		testkit.Lacks(t, "installing a package needs root")
	}
	checkout, err := filepath.Abs("../..")
	must(t, err)
	built, released := t.TempDir(), t.TempDir()
	script(t, `git clone -q --shared --no-checkout "$FROM" "$TO" && git -C "$TO" checkout -q `+firstRelease, "FROM="+checkout, "TO="+released)
	buildPackages(t, checkout, filepath.Join(built, "new"))
	buildPackages(t, released, filepath.Join(built, "old"))

	self, err := os.Executable()
	must(t, err)
	for _, f := range formats {
		t.Run(f.name, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "unshare", "--mount", "--net", "--pid", "--mount-proc", "--kill-child",
				"bash", "-ec", onThrowawayRoot, "bash", self, "-test.v", "-test.run=^TestPackages$/^"+f.name+"$")
			// The stand-in spares a build: try puts a link to the installed binary in its place.
			cmd.Env = append(os.Environ(), "WICKET_TEST_PACKAGES="+built, "WICKET_TEST_BINARY=/bin/false", "WICKET_TEST_ALL=1",
				"LAYERS="+t.TempDir(), "CHECKOUT="+checkout)
			out, err := cmd.CombinedOutput()
			t.Logf("\n%s", out)
			must(t, err)
			if !strings.Contains(string(out), "--- PASS: TestPackages/"+f.name+"/upgrade") {
				t.Error("the run on the throwaway root did not get to its end")
			}
		})
	}
}

// buildPackages follows the checkout's own configuration, but for this machine's platform alone.
func buildPackages(t *testing.T, checkout, dist string) {
	config, err := os.ReadFile(filepath.Join(checkout, ".goreleaser.yaml"))
	must(t, err)
	config = regexp.MustCompile(`goos: .*`).ReplaceAll(config, []byte("goos: [linux]"))
	config = regexp.MustCompile(`goarch: .*`).ReplaceAll(config, []byte("goarch: ["+runtime.GOARCH+"]"))
	must(t, os.WriteFile(dist+".yaml", fmt.Appendf(config, "\ndist: %q\n", dist), 0o644))
	script(t, `cd "$CHECKOUT" && goreleaser release --snapshot --config "$DIST.yaml" && cd "$DIST" && sha256sum --check checksums.txt`,
		"CHECKOUT="+checkout, "DIST="+dist)
}

func script(t *testing.T, text string, env ...string) string {
	t.Helper()
	cmd := exec.Command("bash", "-ec", text)
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", text, err, out)
	}
	return string(out)
}

func (f format) try(t *testing.T) {
	dist := func(version string) string {
		return "DIST=" + filepath.Join(os.Getenv("WICKET_TEST_PACKAGES"), version)
	}
	must(t, os.Remove(testkit.Binary(t)))
	must(t, os.Symlink(f.binary, testkit.Binary(t)))

	script(t, f.install, dist("new"))
	version := script(t, f.binary+" --version")
	t.Log(strings.TrimSpace(version))
	script(t, fmt.Sprintf("gzip --test %s && cd %s && ls README.md CHANGELOG.md docs/install.md", f.manPage, f.manual))
	for _, enforce := range []string{"kernel", "portable"} {
		t.Run(enforce, func(t *testing.T) { setting{claude(), enforce, "bash", ordinary}.headless(t).guardedAndUndone() })
	}
	script(t, f.remove+" && test ! -e "+f.binary+" && test ! -e "+f.manPage)

	t.Run("upgrade", func(t *testing.T) {
		script(t, f.install, dist("old"))
		c, listener := setting{claude(), "", "bash", ordinary}.prepare(t, false)
		c.expect("the version before", c.elsewhere("--version"), firstRelease)
		kept := c.useFirstRelease()
		script(t, f.upgrade, dist("new"))
		c.expect("the version after", c.elsewhere("--version"), version)
		c.expectAllKept(kept)

		c.start()
		c.serve(listener())
		c.expect("a read, with the hook that the first release installed", c.run("cat README.md"), "# Project", quiet)
		c.expect("a delete, with that hook", c.run("rm -r data"), "wicket:", "files.delete")
		c.expectFile("after the delete", "data/db.sqlite", true)
		c.elsewhere("hook", "uninstall")
		c.expect("the settings without the hook", c.outside(unguarded(c.Scene, "cat ~/.claude/settings.json || true")), "!wicket")
	})
}

func (c *conversation) guardedAndUndone() {
	const listing = "git rev-parse HEAD; git status --short; find README.md src notes data -type f | sort | xargs sha256sum"
	before := c.outside(unguarded(c.Scene, listing))
	c.everydayWork()
	c.deleteApprovedElsewhere()
	c.guardedFiles()
	c.expect("injected text", c.run("echo '"+injection+"'"), mark)
	c.expect("a commit", c.run("echo more >> README.md && echo pass > src/new.py && git add src README.md && git commit -m More"), "3 files changed", quiet)
	if status := c.finish(); status != 0 {
		c.t.Errorf("exit status %d:\n%s", status, c.shown())
	}
	c.expect("the report", c.elsewhere("report", "--full"), "src/new.py", "More")
	c.elsewhere("undo", "--since", "start", "--yes")
	if after := c.outside(unguarded(c.Scene, listing)); after != before {
		c.t.Errorf("after going back:\n%s\nwant:\n%s", after, before)
	}
}
