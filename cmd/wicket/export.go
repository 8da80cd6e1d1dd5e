package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wicket/internal/export"
	"wicket/internal/ledger"
	"wicket/internal/places"
	"wicket/internal/plain"
	"wicket/rules/policy"
)

func init() {
	register(exportVerb)
	export.Version = versionNumber
}

// exitUndelivered is the status of events that the collector does not have, as opposed to a fault of wicket's own set-up.
const exitUndelivered = 1

func exportVerb() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Send what is left of the log to the OpenTelemetry collector", GroupID: groupLook, Args: cobra.NoArgs,
		Long: `Sends the events that sessions have not yet sent to the collector that [export] names.
The exit status is 0 if the collector has them all, 1 if some still wait or it threw some away, and 2 if none is set.`,
	}
	flags := cmd.Flags()
	patience := flags.Duration("retry", 15*time.Second, "keep trying for so long after the last progress")
	again := flags.Bool("again", false, "send all that the ledger has, also what was sent before")
	onlyStatus := flags.Bool("status", false, "say how things stand, and send nothing")
	asJSON := flags.Bool("json", false, "print one object")
	cmd.MarkFlagsMutuallyExclusive("again", "status")
	return ledgerVerb(cmd, func(book *ledger.Ledger, _ []string) error {
		config, err := exportSetting()
		if err != nil {
			return err
		} else if config.URL == "" {
			return errors.New("export is " + whyNoExport(config))
		}
		sender := &export.Sender{Config: config, Ledger: book}
		var outcome export.Outcome
		if *onlyStatus {
			outcome, err = sender.Status()
		} else {
			outcome, err = sender.SendAll(cmd.Context(), *patience, *again)
		}
		busy := errors.Is(err, export.ErrBusy)
		switch {
		case err != nil && (!busy || *again):
			return err
		case *asJSON:
			_ = writeJSONLine(os.Stdout, struct {
				URL string `json:"url"`
				export.Outcome
			}{config.URL, outcome})
		case *onlyStatus:
			fmt.Println(plain.Text(exportState(config, outcome)))
		default:
			fmt.Printf("Sent %s to %s.\n", events(outcome.Sent), plain.Line(config.URL))
		}
		if *onlyStatus && (outcome.Waiting > 0 || outcome.Delivery.Rejected > 0) {
			return exitStatus(exitUndelivered)
		}
		return undelivered(outcome, busy)
	})
}

// exportSetting reads no project's rules: they have no say, and cron runs anywhere. Nor has the user where the administrator speaks.
func exportSetting() (policy.Export, error) {
	floor, err := administrators()
	if err != nil || floor.Settings.Export.SetIn != "" {
		return floor.Settings.Export, err
	}
	loaded, err := policy.Sources{Env: os.Environ(), Project: "/"}.Load()
	if err != nil {
		return policy.Export{}, err
	}
	return loaded.Settings.Export, nil
}

func events(count int64) string {
	if count == 1 {
		return "1 event"
	}
	return fmt.Sprint(count, " events")
}

func undelivered(o export.Outcome, busy bool) error {
	if o.Stripped > 0 {
		say("%s arrived without texts, since %s", events(o.Stripped), o.Delivery.Complaint)
	}
	var faults []string
	if o.Rejected > 0 {
		faults = append(faults, fmt.Sprintf("the collector threw away %s (%s); `wicket export --again` sends all once more", events(o.Rejected), o.Delivery.Complaint))
	}
	if f := o.Delivery.Failure; o.Waiting > 0 && f != nil {
		faults = append(faults, fmt.Sprintf("the ledger keeps %s for later: %s", events(o.Waiting), failureText(f)))
	} else if o.Waiting > 0 && busy {
		faults = append(faults, fmt.Sprintf("the ledger keeps %s for later: %v", events(o.Waiting), export.ErrBusy))
	}
	if faults == nil {
		return nil
	}
	return refuse(exitUndelivered, "%s", strings.Join(faults, "\n"))
}

func failureText(f *ledger.Failure) string {
	if f.Asked {
		return f.Cause + ", and asked for a pause until " + localTime(f.Until)
	}
	return f.Cause
}

func whyNoExport(config policy.Export) string {
	if config.SetIn != "" {
		return "switched off in " + config.SetIn
	}
	return "off; to send the log to a collector, set otlp under [export] in " + policy.Sources{Env: os.Environ()}.UserFile()
}

func exportState(config policy.Export, o export.Outcome) string {
	d := o.Delivery
	text := fmt.Sprintf("Export to %s, set in %s. Waiting: %s.", config.URL, config.SetIn, events(o.Waiting))
	if !d.At.IsZero() {
		text += " Last sent: " + localTime(d.At) + "."
	}
	if d.Failure != nil {
		text += fmt.Sprintf("\nThe attempt at %s failed: %s.", localTime(d.Failure.At), failureText(d.Failure))
	}
	if d.Complaint != "" || d.Rejected > 0 {
		text += fmt.Sprintf("\nThrown away by the collector: %d. Taken only without texts: %d. Its last complaint: %s.", d.Rejected, d.Stripped, d.Complaint)
	}
	return text
}

// examineExport is the doctor's word on export. It sends nothing.
func examineExport() string {
	config, err := exportSetting()
	if err != nil {
		return "Export: " + err.Error()
	} else if config.URL == "" {
		return "Export is " + whyNoExport(config) + "."
	}
	book := ledger.Open(places.State())
	defer book.Close()
	outcome, err := (&export.Sender{Config: config, Ledger: book}).Status()
	if err != nil {
		return "Export: " + err.Error()
	}
	return exportState(config, outcome)
}
