package main

import (
	"os"
	"testing"
)

func TestTheIndexIsOfThePacksAsTheyAre(t *testing.T) {
	want, err := build("..")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("../index.tsv"); string(got) != want {
		t.Error("a pack has changed: run `go generate ./rules/packs`")
	}
}
