package cli

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/internal/cli/repo"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/syntax/schedule"
)

func initCommand() *cobra.Command {
	var presetID, zoneName, directory string
	var presets []string
	for _, o := range operator.All {
		for _, preset := range o.Presets {
			presets = append(presets, preset.ID)
		}
	}
	command := &cobra.Command{
		Use:     "init SYSTEM",
		Short:   "Start a system's folder from a preset",
		Long:    "Start a system's folder from a preset, and list what is left to fill in.\n\nPresets:\n  " + strings.Join(presets, "\n  "),
		Example: `  ame init Erp --preset sqlserver --timezone Europe/Stockholm --dir config`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			system, err := model.SystemName(args[0])
			if err != nil {
				return exitError{exitUsage, err}
			}
			o, preset := operator.PresetByID(strings.ToLower(presetID))
			if preset == nil {
				return usageErrorf("there is no such preset. %s", field.SuggestChoice(presetID, presets))
			}
			if zoneName == "" && isTerminal(os.Stdin) {
				fmt.Fprint(command.ErrOrStderr(), "The source's time zone, such as Europe/Stockholm or UTC: ")
				zoneName, _ = bufio.NewReader(os.Stdin).ReadString('\n') // no answer is refused below
			}
			zone, ok := schedule.Zone(strings.TrimSpace(zoneName))
			if !ok {
				return usageErrorf("give the source's IANA time zone, as in --timezone Europe/Stockholm or --timezone UTC")
			}
			connection, needs, variables, files := o.Document(preset), o.Needs(preset), repo.Variables{}, repo.Files{}
			connection.Put("/timezone", zone.String())
			for i, need := range needs {
				if connection.Put(need.Pointer, ""); need.Secret {
					node, _ := connection.Nearest(need.Pointer)
					needs[i].Note += " It is read from the variable " + variables.Refer(node, system.Text) + "."
				}
			}
			path := files.Add(system.Text, api.ConnectionDocument, "", connection)
			if err := files.Write(directory, repo.NeverReplace); err != nil {
				return err
			}
			tell(command, "Wrote %s. Fill these in, and add a file beside it for each export:", filepath.Join(directory, path))
			return showRows(command, needs, "FIELD NOTE", func(need api.Need) []string { return []string{need.Pointer, need.Note} })
		},
	}
	flags := command.Flags()
	flags.StringVar(&presetID, "preset", "", "the preset to start from")
	flags.StringVar(&zoneName, "timezone", "", "the source's IANA time zone; asked for on a terminal")
	flags.StringVar(&directory, "dir", ".", "the directory of systems")
	requireFlags(command, "preset")
	completeFlag(command, "preset", presets...)
	return command
}
