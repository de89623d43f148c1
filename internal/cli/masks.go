package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/mask"
)

func addUnmaskFlag(command *cobra.Command, columns *[]string) {
	command.Flags().StringArrayVar(columns, "unmask", nil, "let this protected schema.table.column land in clear, which is audited; repeat for more")
}

// asFlags rewords a message of the server's for the command line.
var asFlags = strings.NewReplacer("?unmask=", "--unmask ", "--watermark=", "--watermark=", "?watermark=", "--watermark=", "watermark=", "--watermark=", `the action "mask"`, "`ame drift mask`")

func masksCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "masks SYSTEM",
		Short:   "List the protected columns, and the exports that read each",
		Example: "  ame masks Shop",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			masks, err := ame.Masks(command.Context(), args[0])
			if err != nil {
				return err
			}
			return showRows(command, masks.Items, "COLUMN ALGORITHM EXPORTS NOTE", func(column api.ProtectedColumn) []string {
				return []string{column.Name, describeMask(column.Mask), describeReaders(column.Exports), noteOn(column)}
			})
		}),
	}
}

func describeMask(m api.Mask) string {
	text := m.Algorithm
	if m.Param != "" {
		text += " " + m.Param
	}
	if m.Algorithm == mask.Hash && !m.IsKeyed() {
		text += " (no key)"
	}
	return text
}

func describeReaders(readers []api.ColumnReader) string {
	if len(readers) == 0 {
		return "-"
	}
	names := make([]string, len(readers))
	for i, reader := range readers {
		names[i] = reader.Alias
		if reader.Landing != api.LandsMasked {
			names[i] += " (" + string(reader.Landing) + ")"
		}
	}
	return strings.Join(names, ", ")
}

func noteOn(column api.ProtectedColumn) string {
	switch {
	case column.Gone:
		return "gone from the source"
	case column.MayBe != "":
		return "may be " + column.MayBe
	case !column.Declared:
		return "no definition or selection masks it"
	default:
		return ""
	}
}

func unmaskCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unmask SYSTEM COLUMN...",
		Short: "End the protection of columns that no document masks any more",
		Long: `End the protection of columns that no definition or selection masks any more. This is audited.
To let one export have a column that others still mask, apply it with --unmask.`,
		Example: "  ame unmask Shop public.customers.email",
		Args:    cobra.MinimumNArgs(2), ValidArgsFunction: completeNames,
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			answer, err := ame.Unmask(command.Context(), args[0], args[1:]...)
			if err != nil {
				return err
			}
			warn(command, answer.Warnings)
			return show(command, answer, func() {
				for _, column := range answer.Columns {
					say(command, "%s is no longer protected.", column)
				}
			})
		}),
	}
}
