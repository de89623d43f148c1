package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/events"
	"example.com/ame/internal/syntax/document"
)

func eventsCommand() *cobra.Command {
	var follow bool
	var after, since string
	var types []string
	command := &cobra.Command{
		Use:   "events [SYSTEM]",
		Short: "List events, oldest first, or follow them as they come",
		Long: `List events, oldest first, or follow them as they come.

With -o json each event is one line. Its cursor, given to --after, goes on from there.`,
		Example: `  ame events Shop --since 12h
  ame events --follow --type run.failed,group.completed`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			if command.Flags().Changed("after") && after == "" {
				return usageErrorf("--after is empty")
			}
			if follow && after == "" && since == "" {
				after = api.CursorNow
			}
			options := []client.Option{client.Query("system", optional(args, 0)), client.Query("type", strings.Join(types, ",")), client.Limit(1000)}
			page, err := listEvents(command, ame, after, timeOrAgo(since), options, func(event api.Event) error { return printEvent(command, event) })
			if err != nil || !follow {
				return err
			}
			err = ame.Follow(command.Context(), page.Next, func(page api.Events) error {
				return eachEvent(page, func(event api.Event) error { return printEvent(command, event) })
			}, options...)
			if command.Context().Err() != nil {
				return nil // Ctrl-C is how following ends
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing events as they come, by default from now on")
	flags.StringVar(&after, "after", "", "start after this cursor")
	flags.StringVar(&since, "since", "", "start at a date, a time, or a span ago such as 2h")
	flags.StringSliceVar(&types, "type", nil, "only these types, such as run.failed")
	command.MarkFlagsMutuallyExclusive("after", "since")
	return command
}

// listEvents visits the events that there are after a cursor, or since a time, and gives the last page.
func listEvents(command *cobra.Command, ame *client.Client, after, since string, options []client.Option, visit func(api.Event) error) (api.Events, error) {
	page, err := ame.Events(command.Context(), after, append(options, client.Query("since", since))...)
	for err == nil && len(page.Items) > 0 {
		if err = eachEvent(page, visit); err == nil {
			page, err = ame.Events(command.Context(), page.Next, options...)
		}
	}
	return page, err
}

func eachEvent(page api.Events, visit func(api.Event) error) error {
	for _, event := range page.Items {
		if err := visit(event); err != nil {
			return err
		}
	}
	return nil
}

func printEvent(command *cobra.Command, event api.Event) error {
	const shown = 200
	if formatOf(command) == asJSON {
		line, err := json.Marshal(event)
		if err == nil {
			_, err = command.OutOrStdout().Write(append(line, '\n'))
		}
		return err
	}
	subject := cmp.Or(strings.TrimSuffix(event.System+"/"+event.Alias, "/"), event.Subject)
	line := fmt.Sprintf("%s  %-16s  %s  %s", event.Time.UTC().Format(time.RFC3339), event.Type, subject, document.Shorten(events.Describe(event), shown))
	say(command, "%s", strings.TrimSpace(line))
	return nil
}

func groupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "group NAME",
		Short:   "Show whom a group waits for",
		Example: `  ame group nightly`,
		Args:    cobra.ExactArgs(1),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			group, err := ame.Group(command.Context(), args[0])
			if err != nil {
				return err
			}
			return show(command, group, func() {
				table(command, group.Members, "SYSTEM ALIAS STATE THIS-ROUND", func(m api.GroupMember) []string {
					return []string{m.System, m.Alias, string(m.State), describeMember(m)}
				})
				say(command, "It waits for %s. Last completed: %s.", counted(len(group.WaitingFor), "export"), when(group.CompletedAt))
			})
		}),
	}
}

func describeMember(m api.GroupMember) string {
	switch {
	case m.Delivered:
		return "delivered"
	case !m.Awaited:
		return "not waited for, as it has no schedule"
	case m.Failed:
		return "failed, and waited for"
	default:
		return "waited for"
	}
}
