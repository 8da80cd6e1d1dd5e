# goreleaser release --snapshot --clean
version: 2
project_name: wicket

before:
  hooks:
    - .ci/extras

# The default ends in the commit's hash, so a package manager would take half of all newer builds for older ones.
snapshot:
  version_template: '{{ incpatch .Version }}-snapshot.{{ .Now.Format "20060102150405" }}'

builds:
  - main: ./cmd/wicket
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files:
      - LICENSE
      - "*.md"
      - rules.toml
      - docs/*
      - { src: extras/*, dst: extras }

nfpms:
  - formats: [deb, rpm]
    description: A guard for coding agents
    maintainer: the wicket authors
    license: MIT
    section: devel
    recommends: [git]
    contents:
      - { src: extras/man/*, dst: /usr/share/man/man1/ }
      - { src: extras/wicket.bash, dst: /usr/share/bash-completion/completions/wicket }
      - { src: extras/wicket.fish, dst: /usr/share/fish/vendor_completions.d/wicket.fish }
      - { src: extras/_wicket, dst: /usr/share/zsh/vendor-completions/_wicket, packager: deb }
      - { src: extras/_wicket, dst: /usr/share/zsh/site-functions/_wicket, packager: rpm }
      - { src: LICENSE, dst: /usr/share/doc/wicket/copyright, packager: deb }
      - { src: LICENSE, dst: /usr/share/licenses/wicket/LICENSE, packager: rpm }
      - { src: extras/NOTICES, dst: /usr/share/doc/wicket/NOTICES }
      - { src: "./*.md", dst: /usr/share/doc/wicket/ }
      - { src: docs, dst: /usr/share/doc/wicket/docs, type: tree }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
