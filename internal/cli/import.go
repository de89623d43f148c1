package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/ame/internal/cli/repo"
	"example.com/ame/internal/syntax/document"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import SRC DIR",
		Short: "Sort a tree of existing files into a directory that can be applied",
		Long: `Sort the connections and exports anywhere below SRC by system and alias, into DIR.
It makes the fixes that are mechanical, and reports the rest by cause. It needs no
server, and never copies a secret: each becomes a reference to a variable.`,
		Example: `  ame import old-definitions config`,
		Args:    cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			done := working(command, "Reading "+args[0])
			imported, err := newChecker().Import(args[0])
			if done(); err != nil {
				return err
			}
			if err := imported.Files.Write(args[1], repo.NeverReplace); err != nil {
				return err
			}
			err = show(command, imported, func() { reportImport(command, imported, args[1]) })
			if err == nil && repo.Errors(imported.Findings) > 0 {
				return errReported
			}
			return err
		},
	}
}

func reportImport(command *cobra.Command, imported *repo.Import, directory string) {
	// A value may be mended in several steps, of which the last has them all.
	var places []string
	mended := map[string]string{}
	for _, repair := range imported.Repairs {
		place := fmt.Sprintf("%s:%d %s", repair.File, repair.Line, repair.Pointer)
		if _, listed := mended[place]; !listed {
			places = append(places, place)
		}
		mended[place] = repair.To
	}
	say(command, "Wrote %s to %s, with %s.", counted(imported.Documents, "document"), directory, counted(len(places), "repair"))
	for _, place := range places {
		say(command, "  repaired %s to: %s", place, document.Shorten(mended[place], shownValue))
	}
	byCause := map[string][]repo.Finding{}
	for _, finding := range imported.Findings {
		cause := string(finding.Severity) + " " + finding.Code
		byCause[cause] = append(byCause[cause], finding)
	}
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		say(command, "")
		say(command, "%s (%d)", cause, len(byCause[cause]))
		printFindings(command, command.OutOrStdout(), byCause[cause])
	}
	if len(imported.Secrets) > 0 {
		say(command, "")
		say(command, "No secret was copied. Set these variables to the real ones:")
	}
	for _, name := range slices.Sorted(maps.Keys(imported.Secrets)) {
		say(command, "  %s  (%s)", name, imported.Secrets[name])
	}
	if len(imported.Watermarks) > 0 {
		say(command, "")
		say(command, "%s went to %s. After 'ame apply --paused', load the latest with 'ame watermark load'.",
			counted(len(imported.Watermarks), "watermark"), filepath.Join(directory, repo.WatermarksFile))
	}
}
