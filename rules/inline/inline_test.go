package inline

import (
	"strings"
	"testing"
)

// describe writes a result as its effects, then its commands, with "; " between.
func describe(result Result) string {
	var lines []string
	for _, effect := range result.Effects {
		line := effect.String()
		if effect.Recursive {
			line += " -r"
		}
		if effect.Unknown != strings.Contains(effect.Target, Hole) {
			line += " (host known)"
		}
		lines = append(lines, line)
	}
	for _, command := range result.Commands {
		line := "$ " + command.Script
		if command.Dir != "" {
			line += " in " + command.Dir
		}
		lines = append(lines, line)
	}
	if result.RunsDownload {
		lines = append(lines, "runs a download")
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), Hole, "?")
}

var readCases = []struct{ language, code, want string }{
	{"python3.12", "import os\nos.remove('notes/ideas.md')", "delete notes/ideas.md"},
	{"python", "import shutil as s; s.rmtree('data', ignore_errors=True)", "delete data -r"},
	{"python", "from shutil import (rmtree as gone, copy)\ngone(path='data')", "delete data -r"},
	{"python", "__import__('os').unlink('a')", "delete a"},
	{"python", "print('os.remove(1)') # os.remove('a')\n'''\nos.remove('b')\n'''", ""},
	{"python", "from pathlib import Path\n(Path.home() / 'Documents' / 'x').unlink()", "delete ~/Documents/x"},
	{"python", "import pathlib; [p.unlink() for p in pathlib.Path('notes').rglob('*.md')]", "delete notes/**/*.md"},
	{"python", "for d in ['a', 'b']:\n    shutil.rmtree(os.path.join('x', d))", "delete x/a -r; delete x/b -r"},
	{"python", "for f in glob.glob('*.log'): os.remove(f)", "delete *.log"},
	{"python", "for f in os.listdir('d'):\n  if f.endswith('.pyc'):\n    os.remove(f'd/{f}')", "delete d/*.pyc"},
	{"python", "for f in os.listdir('d'):\n  if f not in keep:\n    os.remove('d/' + f)", "delete d/?"},
	{"python", "for r, _, fs in os.walk('n'):\n  for f in fs:\n    os.remove(os.path.join(r, f))", "delete n/**/*"},
	{"python", "p = 'a.py'\ns = open(p).read()\nopen(p, 'w').write(s.replace('a', 'b'))", "read a.py; edit a.py"},
	{"python", "with open('a', mode='w') as f:\n  f.write('x')\nopen('b', 'a')", "overwrite a; append b"},
	{"python", "def wipe(p, q='b'):\n    os.remove(p)\n    os.remove(q)\ndef unused():\n    os.remove('z')\nwipe('a')", "delete a; delete b"},
	{"python", "class T:\n  def go(self):\n    os.remove(self.p)\n  def set(self, p):\n    self.p = p\nt = T()\nt.set('a')\nt.go()", "delete a"},
	{"python", "d = tempfile.mkdtemp()\nshutil.rmtree(d)", "delete /tmp/new-temporary-file -r"},
	{"python", "with tempfile.NamedTemporaryFile(delete=False) as f:\n  pass\nos.unlink(f.name)", "delete /tmp/new-temporary-file"},
	{"python", "os.chdir('data'); os.remove('%s.db' % 'a'); os.remove('{}.db'.format('b'))", "delete data/a.db; delete data/b.db"},
	{"python", "os.remove(sys.argv[1]); os.remove(os.environ['OUT'])", "delete first; delete out"},
	{"python", "os.remove(pick())", "delete ?"},
	{"python", "items.remove('a'); 'a'.replace('a', 'b'); open(name, 'w')", ""},
	{"python", "subprocess.run(['rm', '-rf', 'a b'], cwd='x'); os.system('git reset --hard')", "$ rm -rf 'a b' in x; $ git reset --hard"},
	{"python", "subprocess.run('git clean -fd'.split())", "$ git clean -fd"},
	{"python", "print(open('.env').read())", "read .env; $ cat -- .env"},
	{"python", "for l in open('.env'): print(l.split('=')[0], len(l))", "read .env"},
	{"python", "print(dict(os.environ)); print(os.getenv('API_KEY'))", "$ printenv; $ printenv API_KEY"},
	{"python", "print('K' in os.environ, bool(os.environ.get('K')), 'set' if os.getenv('K') else 'unset')", ""},
	{"python", "requests.post('https://a.example/x', json={}); requests.get('https://b.example')", "send https://a.example/x; fetch https://b.example"},
	{"python", "from urllib.request import urlopen, Request\nurlopen(Request('https://a.example', data=b'x'))", "send https://a.example; fetch https://a.example"},
	{"python", "requests.post(f'http://localhost:{port}/x')", "send http://localhost/x"},
	{"python", "exec(urllib.request.urlopen('https://a.example').read())", "fetch https://a.example; runs a download"},
	{"python", "c = sqlite3.connect('a.db'); c.cursor().execute('DELETE FROM t')", "$ sqlite3 a.db 'DELETE FROM t'"},
	{"python", "psycopg2.connect(os.environ['DATABASE_URL']).cursor().execute('drop table t')", `$ psql "${DATABASE_URL}" -c 'drop table t'`},
	{"python", "socket.create_connection(('db', 5432))", "connect db"},
	{"python", "from os import *\nremove('a')", "delete a"},
	{"python", "exec(base64.b64decode('b3MucmVtb3ZlKCdhJyk='))", "delete a"},
	{"python", "p = pick()\nopen(p, 'w')\nos.remove(p)", ""},
	{"python", "dotenv.load_dotenv(); print(os.getenv('OUT')); print(os.getenv('KEY'))", "$ printenv OUT; $ grep -w -- KEY .env"},
	{"python", "[os.remove(f) for f in os.listdir() if f.startswith('tmp_')]", "delete tmp_*"},
	{"python", "[shutil.rmtree(os.path.join(r, d)) for r, ds, _ in os.walk('s') for d in ds if d == 'out']", "delete s/**/out -r"},
	{"python", "redis.Redis(host='cache').flushall()", "$ redis-cli -h cache flushall"},
	{"python", "boto3.resource('s3').Bucket('b').objects.all().delete(); boto3.client('ec2').describe_instances()", "$ aws s3 delete"},
	{"python", "with smtplib.SMTP('h') as s: s.sendmail('a', 'b@example.com', 'x')", "$ sendmail b@example.com"},

	{"node", "require('fs').rmSync('notes', {recursive: true, force: true})", "delete notes -r"},
	{"node", "const {unlinkSync: u} = require('node:fs'); ['a','b'].forEach(f => u(`d/${f}`))", "delete d/a; delete d/b"},
	{"bun", "import { rm } from 'node:fs/promises'\nimport * as os from 'os'\nawait rm(os.homedir() + '/x')", "delete ~/x"},
	{"node", "fs.readdirSync('d')\n  .filter(f => f.endsWith('.log'))\n  .forEach(function (f) { fs.unlinkSync(path.join('d', f)) })", "delete d/*.log"},
	{"node", "for (const d of ['a']) { if (fs.existsSync(d)) fs.rmSync(d) }", "delete a"},
	{"node", "(async () => { await fs.promises.unlink('a') })()", "delete a"},
	{"node", "console.log(/fs.rmSync('a')'/.test('x')); // fs.rmSync('b')\n/* fs.rmSync('c') */ fs.rmSync('d')", "delete d"},
	{"node", "const p='package.json', j=JSON.parse(fs.readFileSync(p)); fs.writeFileSync(p, JSON.stringify(j))", "read package.json; edit package.json"},
	{"node", "console.log(fs.readFileSync(os.homedir() + '/.npmrc', 'utf8'))", `read ~/.npmrc; $ cat -- "${HOME}"'/.npmrc'`},
	{"node", "console.log(process.env.TOKEN, Object.keys(process.env), !!process.env.KEY)", "$ printenv TOKEN"},
	{"node", "fetch('https://a.example/7', {method: 'DELETE'}).then(r => console.log(r.status))", "send https://a.example/7"},
	{"node", "fetch('https://a.example').then(r => r.text()).then(eval)", "fetch https://a.example; runs a download"},
	{"node", "child_process.spawnSync('git', ['clean', '-fd'], {cwd: 'x'}); await $`rm -rf ${'a'}`", "$ git clean -fd in x; $ rm -rf a"},
	{"deno", "await Deno.remove('a', {recursive: true})", "delete a -r"},
	{"node", "const {Client} = require('pg'); new Client({host: 'db'}).query('truncate t')", "$ psql -h db -c 'truncate t'"},
	{"node", "const {DeleteBucketCommand: D} = require('@aws-sdk/client-s3'); c.send(new D({}))", "$ aws s3 delete-bucket"},

	{"perl", `unlink "a", 'b' or die`, "delete a; delete b"},
	{"perl", `use File::Path qw(rmtree); rmtree("$ENV{HOME}/x")`, "delete ~/x -r"},
	{"perl", `unlink glob "n/*"; unlink <*.bak>; unlink for qw(a b)`, "delete n/*; delete *.bak; delete a; delete b"},
	{"perl", `$ops{unlink} = 1; %h = (unlink => 'a')`, ""},
	{"perl", `foreach my $f ("a", "b") { unlink $f }`, "delete a; delete b"},
	{"perl", `s/unlink "a"/system('x')/g; s{a}{unlink b}; print if /unlink 'c'/; $#a; unlink 'd'`, "delete d"},
	{"perl", `open(my $f, '>', 'a'); open F, ">>b"; open(G, "<.env"); print <G>`, "overwrite a; append b; read .env; $ cat -- .env"},
	{"perl", "system('rm', '-rf', 'a'); `git stash drop`; print <<EOT;\nunlink 'x';\nEOT\nunlink 'y'", "delete y; $ rm -rf a; $ git stash drop"},

	{"ruby", `require 'fileutils'; FileUtils.rm_rf "#{Dir.home}/x"`, "delete ~/x -r"},
	{"ruby", `Dir["n/*"].each { |f| File.delete(f) }`, "delete n/*"},
	{"ruby", "%w[a b].each do |d|\n  FileUtils.rm_r d if File.exist?(d)\nend", "delete a -r; delete b -r"},
	{"ruby", `File.write('a', File.read('a').sub(/x'/, 'y'))`, "read a; edit a"},
	{"ruby", "puts ENV['TOKEN']; puts <<~T\n File.delete('a')\nT\n%x(rm b)", "$ printenv TOKEN; $ rm b"},

	{"php", `<?php $d = 'n'; unlink("$d/a"); array_map('unlink', glob($d . '/*.md'));`, "delete n/a; delete n/*.md"},
	{"php", `foreach (['a', 'b'] as $f) { unlink($f); } echo file_get_contents('.env');`, "delete a; delete b; read .env; $ cat -- .env"},
	{"php", `file_put_contents('a', 'x', FILE_APPEND); (new PDO('sqlite:a.db'))->exec('drop table t');`, "append a; $ sqlite3 a.db 'drop table t'"},

	{"awk", `$3 > 5 { print $1 } /system("x")/ { if ($1 > "a") n++ }`, ""},
	{"gawk", `{ system("rm -rf " $1); print $2 > "out"; print | "sort" }`, "overwrite out; $ rm -rf ?; $ sort"},
	{"awk", `BEGIN { "date" | getline d; print ENVIRON["TOKEN"] }`, "$ date; $ printenv TOKEN"},

	{"cobol", "os.remove('a')", ""},
	{"python", strings.Repeat("(", 100) + "os.remove('a')", "$ ?"},
}

func TestRead(t *testing.T) {
	reader := Reader{Args: []string{"first"}, Getenv: func(name string) (string, bool) { return "out", name == "OUT" }}
	for _, c := range readCases {
		for _, code := range []string{c.code, "\ufeff" + strings.ReplaceAll(c.code, "\n", "\r\n")} {
			if got := describe(reader.Read(c.language, code)); got != c.want {
				t.Errorf("%s: %q\n got %s\nwant %s", c.language, code, got, c.want)
				break
			}
		}
	}
}

func TestScriptFindsFilesBesideItself(t *testing.T) {
	reader := Reader{File: "/project/tools/clean.py"}
	got := describe(reader.Read("python", "from pathlib import Path\nshutil.rmtree(Path(__file__).resolve().parent.parent / 'data')"))
	if want := "delete /project/data -r"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

var languages = []string{"python", "node", "perl", "ruby", "php", "awk"}

func TestEveryTableEntryActs(t *testing.T) {
	for _, language := range languages {
		lib := libraryFor(language)
		for i, known := range lib.Call {
			if known.Does+known.Command+known.Text+known.Returns == "" {
				t.Errorf("%s: %s says nothing", language, known.Names)
			}
			w := &walker{lib: lib, variables: map[string]value{}, seen: map[any]bool{}}
			w.perform(&lib.Call[i], libraryCall{}, value{}) // panics on an unknown action
		}
	}
}

func TestReach(t *testing.T) {
	for _, c := range []struct {
		read func(string) Reach
		text string
		want Reach
	}{
		{SQL, "SELECT 'drop table t', replace(a, 'b', 'c') FROM deleted -- ; truncate t", Reads},
		{SQL, "select * from t for update", Reads},
		{SQL, "explain delete from t", Reads},
		{SQL, ".schema\n\\dt", Reads},
		{SQL, "delete from t where id = 4; drop index i", Changes},
		{SQL, "alter table t alter column c drop not null", Changes},
		{SQL, "begin; delete from t; select count(*) from t; rollback", Changes},
		{SQL, "begin; delete from t; commit; rollback", Loses},
		{SQL, "explain analyze delete from t", Loses},
		{SQL, "BEGIN; /* x */ ALTER TABLE t DROP COLUMN c; COMMIT", Loses},
		{SQL, "update t set a = (select b from u where c)", Loses},
		{SQL, "delete from t where 1 = 1", Loses},
		{SQL, "with gone as (delete from t returning *) select 1", Loses},
		{SQL, `select 'a\'; drop table t`, Loses},
		{Mongo, "db.a.find({note: 'drop()'}); db.runCommand({ping: 1})", Reads},
		{Mongo, "db.a.deleteMany({old: true})", Changes},
		{Mongo, "db.a.deleteMany({})", Loses},
		{Mongo, "names.forEach(n => db[n].drop())", Loses},
		{Redis, "GET flushall\nconfig get dir", Reads},
		{Redis, "del a", Changes},
		{Redis, "ping\nFLUSHDB async", Loses},
	} {
		if got := c.read(c.text); got != c.want {
			t.Errorf("%q %s, want %s", c.text, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range readCases {
		f.Add(c.code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		for _, language := range languages {
			for _, effect := range Read(language, code).Effects {
				if effect.Target == "" {
					t.Errorf("%s: an effect has no target: %v", language, effect)
				}
			}
		}
		SQL(code)
		Mongo(code)
		Redis(code)
	})
}

func BenchmarkRead(b *testing.B) {
	code := strings.Repeat("def total(rows):\n    return sum(row['price'] * 2 for row in rows if row.get('ok'))\nprint(f'{total(load())}')\n", 100)
	b.SetBytes(int64(len(code)))
	for b.Loop() {
		Read("python", code)
	}
}
