package main

import "github.com/spf13/cobra"

// The groups that help sorts verbs into.
const (
	groupGuard  = "guard"
	groupDecide = "decide"
	groupLook   = "look"
	groupSetUp  = "setup"
)

var verbs []func() *cobra.Command

// register adds verbs. They are built only when a command line is parsed.
func register(build ...func() *cobra.Command) { verbs = append(verbs, build...) }

func newRoot() *cobra.Command {
	root := guarding(&cobra.Command{
		Use:           "wicket [flags] AGENT [ARG…]",
		Short:         "A guard for coding agents",
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Example: `  wicket claude                      guard Claude Code; also codex, gemini, opencode, pi or any other
  wicket bash                        guard an interactive shell
  wicket -c 'make clean'             guard one command
  wicket check 'git reset --hard'    see what would happen, and run nothing`,
	})
	completeSessionFlags(root)
	root.AddGroup(
		&cobra.Group{ID: groupGuard, Title: "Guard and judge:"},
		&cobra.Group{ID: groupDecide, Title: "Decide:"},
		&cobra.Group{ID: groupLook, Title: "Look back:"},
		&cobra.Group{ID: groupSetUp, Title: "Set up:"},
	)
	for _, build := range verbs {
		root.AddCommand(build())
	}
	return root
}
