package main

import (
	"cmp"
	"database/sql"
	"errors"
	"path/filepath"
	"strings"

	_ "github.com/ncruces/go-sqlite3/driver"
)

// surveyAWS takes names and flags from the index that aws ships for completion, and what each operation does from botocore's models.
func surveyAWS(tool string) (*command, string, error) {
	index, err := installed(tool, "lib/python*/site-packages/awscli/data/ac.index")
	if err != nil {
		return nil, "", err
	}
	versions, err := version(tool, "--version")
	if err != nil {
		return nil, "", err
	}
	root := &command{}
	if err := errors.Join(readIndex(root, index), addModels(root, filepath.Join(index, "../../botocore"))); err != nil {
		return nil, "", err
	}
	if *botocore == "" {
		return root, versions, nil
	}
	release, _ := filepath.Glob(filepath.Clean(*botocore) + "-*.dist-info")
	if release == nil {
		return nil, "", errors.New("-botocore names no package that pip installed")
	}
	return root, versions + ", botocore " + versionNumber.FindString(filepath.Base(release[0])), addModels(root, *botocore)
}

// readIndex keeps the flags that decide which word is an operand: the global ones, and those of the s3 commands.
// No other command has operands to mistake.
func readIndex(root *command, file string) error {
	db, err := sql.Open("sqlite3", "file:"+file+"?immutable=1")
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.Query(`
		SELECT parent, command, '', '' FROM command_table WHERE parent NOT LIKE '%.wait'
		UNION ALL SELECT parent, command, argname, type_name FROM param_table WHERE parent IN ('', 'aws.s3') AND positional_arg = '0' AND argname != 'version'`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var parent, name, flag, kind string
		if err := rows.Scan(&parent, &name, &flag, &kind); err != nil {
			return err
		}
		c := root.at(strings.Fields(strings.ReplaceAll(parent, ".", " ") + " " + name)[1:]...)
		if flag != "" && kind == "boolean" {
			c.flags = append(c.flags, "--"+flag)
		} else if flag != "" {
			c.flags = append(c.flags, "--"+flag+"=")
		}
	}
	return rows.Err()
}

// renamedServices are botocore's names that aws has given to something else.
var renamedServices = map[string]string{"s3": "s3api", "config": "configservice", "codedeploy": "deploy"}

func addModels(root *command, folder string) error {
	files, _ := filepath.Glob(folder + "/data/*/*/service-2.json*")
	if files == nil {
		return errors.New(folder + " has no models")
	}
	for i, file := range files {
		dir := filepath.Join(file, "../..")
		if i+1 < len(files) && filepath.Join(files[i+1], "../..") == dir {
			continue // a later version of the API follows
		}
		m, err := readModel(file)
		if err != nil {
			return err
		}
		service := root.at(cmp.Or(renamedServices[filepath.Base(dir)], filepath.Base(dir)))
		spelled := map[string]string{}
		for verb := range service.below {
			spelled[strings.ReplaceAll(verb, "-", "")] = verb
		}
		for name, op := range m.Operations {
			c := service.at(cmp.Or(spelled[strings.ToLower(name)], kebab(name)))
			c.readOnly = c.readOnly || op.ReadOnly || op.HTTP.Method == "GET"
			c.showsLogin = c.showsLogin || m.showsLogin(name, op)
		}
		if service.below["wait"] == nil && hasWaiters(file) {
			service.at("wait")
		}
	}
	return nil
}

func hasWaiters(model string) bool {
	found, _ := filepath.Glob(filepath.Dir(model) + "/waiters-2.json*")
	return found != nil
}
