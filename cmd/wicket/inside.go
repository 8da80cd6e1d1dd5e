package main

import (
	"os"

	"github.com/spf13/cobra"

	"wicket/intercept/wire"
	"wicket/internal/action"
	"wicket/internal/places"
)

func insideSession() bool {
	return os.Getenv(places.SessionVariable) != "" || wire.Knock(wire.SessionDoor) != nil
}

// personOnly is the PreRunE of every verb that a guarded agent may not use.
func personOnly(cmd *cobra.Command, _ []string) error {
	if insideSession() {
		return refuse(action.ExitDenied, "`%s` is for the person, and is refused inside a guarded session. Run it in another terminal.", cmd.CommandPath())
	}
	return nil
}
