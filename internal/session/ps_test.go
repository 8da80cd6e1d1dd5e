package session

import (
	"strings"
	"testing"

	"wicket/internal/action"
)

func TestWhichPsShowsAnEnvironment(t *testing.T) {
	for shows, commands := range map[bool][]string{
		false: {"ps", "ps aux", "ps -ef", "ps -aux", "ps -eo pid,etime", "ps axo user", "ps -C node", "ps aux --sort -rss", "ps -e --forest", "ps -p 7 -o state="},
		true:  {"ps e", "ps auxe", "ps eww 7", "ps -axe", "ps -et", "ps -eC -C ej -e", "ps -ef -o pid", "ps -u ej", "ps -au e", "ps ax -e", "ps -o environ", "ps -p 7 e", "ps --format=pid,environ"},
	} {
		for _, command := range commands {
			a := &action.Action{Actor: action.Actor{Program: "/usr/bin/ps", Argv: strings.Fields(command)}}
			if listsNoEnvironment(a) == shows {
				t.Errorf("%s: want %v", command, shows)
			}
		}
	}
	if listsNoEnvironment(&action.Action{Actor: action.Actor{Program: "/tmp/ps", Argv: []string{"ps"}}}) {
		t.Error("any program can have that name")
	}
}
