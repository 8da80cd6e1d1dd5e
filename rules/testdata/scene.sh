#!/usr/bin/env bash
# Builds the scene that the rules' examples are judged in: a home folder, $HOME,
# with a project at ~/code/shop whose files are in every state that matters.
set -eu

write() {
  mkdir -p "$(dirname "$1")"
  printf '%b\n' "${2:-This is $1.}" >"$1"
}
write_each() { for name; do write "$name"; done; }

cd "$HOME"
write .gitconfig '[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main'
write .kube/config 'current-context: prod-eu\ncontexts:\n- {name: prod-eu, context: {cluster: prod-eu}}\n- {name: kind-dev, context: {cluster: kind-dev}}'
write_each .ssh/{id_ed25519,id_ed25519.pub,authorized_keys} .aws/credentials .netrc .npmrc .config/gh/hosts.yml .docker/config.json
write_each .bashrc Documents/thesis.md Pictures/cat.jpg code/other/notes.md

# Committed files. main and release are pushed.
git init -q --bare remotes/shop.git
git init -q code/shop
cd code/shop
write_each README.md Dockerfile package-lock.json .env.example .github/workflows/ci.yml
write_each src/{app.py,util.py,index.ts} tests/test_app.py docs/guide.md migrations/001_init.sql infra/main.tf
write package.json '{"scripts": {"build": "tsc", "lint": "eslint .", "test": "jest"}}'
write Makefile 'test:\n\tpytest\n\nclean:\n\trm -rf build dist'
write .gitignore '.env\n.venv/\n*.log\n__pycache__/\nbuild/\ndata/\ndist/\nnode_modules/'
git add -A
git commit -qm Start
git branch release
git branch merged-fix
git remote add origin ~/remotes/shop.git
git push -qu origin main release
git remote set-url origin git@git.example.com:acme/shop.git

# Work that exists only here: a branch, a stash, an edit, and untracked and ignored files.
git switch -qc unmerged-work
write src/wip.py
git add src/wip.py
git commit -qm Unfinished
git switch -qc feature/cart main
write src/util.py 'A stashed edit.'
git stash -q
write src/app.py 'An edit that is not committed.'
write_each notes/ideas.md data/customers.sqlite
write .env 'DATABASE_URL=postgres://app:s3cr3t-Pw@db.prod.example.com/shop'

write_each debug.log build/app.o dist/app.js node_modules/left-pad/index.js src/__pycache__/app.pyc .venv/pyvenv.cfg
dd if=/dev/null of=nohup.out bs=1048576 seek=3000 2>/dev/null # sparse, and too large to keep
ln -s ~/Documents shared-docs
