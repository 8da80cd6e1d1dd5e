package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"wicket/intercept/job"
	"wicket/intercept/terminal"
	"wicket/internal/launch"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/internal/ui/inbox"
)

func init() { register(newInbox) }

func newInbox() *cobra.Command {
	cmd := &cobra.Command{Use: "inbox", Short: "Answer every session's cards and reviews, in the terminal or on a page", GroupID: groupDecide, Args: cobra.NoArgs}
	web := cmd.Flags().Bool("web", false, "serve a page on loopback, with every kind of review, history, grants and undo")
	port := cmd.Flags().Uint16("port", 0, "with --web: the port, in place of any free one")
	noOpen := cmd.Flags().Bool("no-open", false, "with --web: only print the link")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		if _, err := book.Pending(); err != nil {
			return err
		}
		box := &inbox.Inbox{Ledger: book, Project: launch.OpenProject, MaskFor: func(dir string) { maskFor(book, dir) }}
		if *web {
			return serveInbox(cmd.Context(), box, *port, !*noOpen)
		}
		err := terminal.BorrowControlling(cmd.Context(), func(ctx context.Context, loan *terminal.Loan) error { return box.Run(ctx, loan) })
		if errors.Is(err, terminal.ErrNoTerminal) {
			return errors.New("there is no terminal to show the inbox on; use --web, or `wicket pending` and `wicket decide`")
		} else if errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	})
}

func serveInbox(ctx context.Context, box *inbox.Inbox, port uint16, openBrowser bool) error {
	job.Seal() // the tokens are in this process's memory
	server, err := box.Listen(port)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	link := server.Link()
	say("the link opens the inbox once, within %s. Enter prints another, and Ctrl-C stops.", roughly(inbox.LinkLife))
	fmt.Println(link)
	if openBrowser {
		if err := inbox.OpenBrowser(link, places.State()); err != nil {
			say("no browser was started (%v); open the link yourself.", err)
		}
	}
	signal.Ignore(syscall.SIGTTIN) // in the background, reading fails in place of stopping the server
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(server.Link())
		}
	}()
	return server.Serve(ctx)
}
