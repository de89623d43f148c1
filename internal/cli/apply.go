package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/cli/repo"
	"example.com/ame/internal/syntax/document"
)

// deployment is a directory on its way to a server.
type deployment struct {
	options repo.Options
	bundle  api.Bundle

	command *cobra.Command
	ame     *client.Client
	loaded  *repo.Repo
}

func (d *deployment) addFlags(command *cobra.Command) {
	addEnvironmentFlag(command, &d.options)
	flags := command.Flags()
	flags.BoolVar(&d.bundle.Prune, "prune", false, "delete the exports of these systems that DIR does not have")
	flags.BoolVar(&d.bundle.Paused, "paused", false, "have new exports start paused")
	flags.BoolVar(&d.bundle.SwitchEnvironment, "switch-env", false, "let a system that was applied with one --env take another, or none")
	addWatermarkFlag(command, &d.bundle.Watermark)
	addUnmaskFlag(command, &d.bundle.Unmask)
}

func addWatermarkFlag(command *cobra.Command, choice *string) {
	command.Flags().StringVar(choice, "watermark", "", "keep or reset a watermark whose export or connection comes to read other data")
	completeFlag(command, "watermark", "keep", "reset")
}

func (d *deployment) load(command *cobra.Command, directory string) (err error) {
	d.command = command
	if d.loaded, err = repo.Load(directory, d.options); err != nil {
		return err
	}
	if repo.Errors(d.loaded.Findings) > 0 {
		return d.refuse(errReported, repo.Sorted(d.loaded.Findings))
	}
	d.bundle.Systems = d.loaded.Bundle().Systems
	d.bundle.Environment = d.options.Environment
	d.ame, err = connect(command)
	return err
}

func (d *deployment) refuse(exit exitError, findings []repo.Finding) error {
	err := show(d.command, validation{Errors: len(findings), Documents: d.loaded.Count(), Findings: findings}, func() {
		printFindings(d.command, d.command.ErrOrStderr(), findings)
	})
	tell(d.command, "Nothing was changed: %s.", counted(len(findings), "error"))
	return cmp.Or(err, error(exit))
}

// send applies the bundle, or plans to, and puts each fault in its file.
func (d *deployment) send(options ...client.Option) (api.Plan, error) {
	done := working(d.command, "Sending "+counted(d.loaded.Count(), "document"))
	plan, err := d.ame.Apply(d.command.Context(), d.bundle, options...)
	done()
	if problem, ok := errors.AsType[*api.Problem](err); ok && len(problem.Errors) > 0 && strings.HasPrefix(problem.Errors[0].Pointer, "/systems/") {
		for i, fault := range problem.Errors {
			problem.Errors[i].Message = asFlags.Replace(fault.Message)
		}
		return plan, d.refuse(exitError{code: exitCode(err)}, d.loaded.Place(repo.Error, problem.Errors))
	}
	return plan, err
}

func (d *deployment) report(plan api.Plan, summary string) error {
	printFindings(d.command, d.command.ErrOrStderr(), d.loaded.Place(repo.Warning, plan.Warnings))
	return show(d.command, plan, func() {
		counts := map[api.Outcome]int{}
		for _, step := range plan.Steps {
			counts[step.Result]++
			printStep(d.command.OutOrStdout(), step)
		}
		if len(plan.Steps) == 0 {
			say(d.command, "Nothing to do: %s unchanged.", counted(plan.Unchanged, "document"))
		} else {
			say(d.command, summary, counts[api.Created], counts[api.Updated], counts[api.Deleted], plan.Unchanged)
		}
	})
}

var watermarkNotes = map[string]string{
	"seeded":    "the watermark starts at %s",
	"kept":      "the watermark stays at %s",
	"keep":      "the watermark stays at %s, as asked",
	"reset":     "the watermark, %s, is reset: the next run reads everything",
	"deleted":   "the watermark, %s, is deleted with it",
	"undecided": "the watermark, %s, may no longer mean the same: apply needs --watermark=keep or --watermark=reset",
}

func printStep(out io.Writer, step api.Step) {
	marks := map[api.Outcome][2]string{api.Created: {"+", green}, api.Updated: {"~", yellow}, api.Deleted: {"-", red}, api.Unchanged: {"=", yellow}}
	name := strings.TrimSuffix(step.System+"/"+step.Alias, "/")
	fmt.Fprintln(out, paint(out, marks[step.Result][1], marks[step.Result][0]+" "+string(step.Kind)+" "+plain(name)))
	for _, change := range step.Changes {
		fmt.Fprintln(out, "    "+plain(describeChange(change)))
	}
	if note := watermarkNotes[step.Watermark]; note != "" {
		fmt.Fprintf(out, "    "+note+"\n", plain(step.Position))
	}
}

// shownValue is the most bytes of a value that a line shows.
const shownValue = 300

func describeChange(change api.Change) string {
	value := func(text []byte) string { return cmp.Or(document.Shorten(string(text), shownValue), "(unset)") }
	return change.Pointer + ": " + cmp.Or(change.Note, value(change.From)+" → "+value(change.To))
}

func diffCommand() *cobra.Command {
	var d deployment
	var exitOnChange bool
	command := &cobra.Command{
		Use:   "diff DIR",
		Short: "Show what applying a directory would change",
		Long:  "Show what applying a directory would change, field by field.\n" + directoryHelp,
		Example: `  ame diff examples/config
  ame diff config --env prod --prune --exit-code`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := d.load(command, args[0]); err != nil {
				return err
			}
			plan, err := d.send(client.DryRun())
			if err != nil {
				return err
			}
			if err = d.report(plan, "%d to create, %d to update, %d to delete, %d unchanged."); len(plan.Steps) == 0 || err != nil {
				return err
			}
			tell(command, "To apply exactly this, add --plan %s to ame apply.", plan.ID)
			if exitOnChange {
				return exitError{code: exitDifferent}
			}
			return nil
		},
	}
	d.addFlags(command)
	command.Flags().BoolVar(&exitOnChange, "exit-code", false, "exit with 6 if anything would change")
	return command
}

func applyCommand() *cobra.Command {
	var d deployment
	command := &cobra.Command{
		Use:   "apply DIR",
		Short: "Make the server match a directory, all or nothing",
		Long:  "Make the server match a directory, in one transaction. Watermarks and pauses stay.\n" + directoryHelp,
		Example: `  ame apply examples/config
  ame apply config --env prod --prune --plan 1f3a9c07d2b4e865`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := d.load(command, args[0]); err != nil {
				return err
			}
			if err := d.announceDeletions(); err != nil {
				return err
			}
			plan, err := d.send()
			if err != nil {
				return err
			}
			return d.report(plan, "%d created, %d updated, %d deleted, %d unchanged.")
		},
	}
	d.addFlags(command)
	command.Flags().StringVar(&d.bundle.Plan, "plan", "", "refuse unless the plan is still the one that ame diff showed")
	return command
}

// announceDeletions says what a prune will delete, and ties the apply to that.
func (d *deployment) announceDeletions() error {
	if !d.bundle.Prune {
		return nil
	}
	plan, err := d.send(client.DryRun())
	for _, step := range plan.Steps {
		if step.Result == api.Deleted {
			tell(d.command, "Will delete %s/%s.", step.System, cmp.Or(step.Alias, string(step.Kind)))
		}
	}
	d.bundle.Plan = plan.ID
	return err
}
