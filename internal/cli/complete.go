package cli

import (
	"github.com/spf13/cobra"
)

func requireFlags(command *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(command.MarkFlagRequired(name))
		command.Flags().Lookup(name).Usage += " (required)"
	}
}

func completeFlag(command *cobra.Command, name string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// completeNames offers the server's systems, and then a system's aliases.
func completeNames(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	// A server that cannot be asked leaves nothing to offer.
	switch ame, err := connect(command); {
	case err != nil:
	case len(args) == 0:
		systems, _ := allSystems(command.Context(), ame)
		for _, system := range systems {
			names = append(names, system.System)
		}
	case len(args) == 1:
		definitions, _ := ame.Definitions(command.Context(), args[0])
		for _, definition := range definitions {
			names = append(names, definition.Alias)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
