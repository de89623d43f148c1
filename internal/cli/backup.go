package cli

import (
	"github.com/spf13/cobra"

	"example.com/ame/internal/server"
	"example.com/ame/internal/server/settings"
)

func backupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Copy the private database to a file, also while AME runs",
		Long:    "Copy the private database to a file, also while AME runs. The key is not in it: keep ame.key too, elsewhere.",
		Example: "  ame backup ame.dump",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := loadSettings(command)
			if err != nil {
				return err
			}
			done := working(command, "Backing up")
			err = server.Backup(command.Context(), config, quietLog(command), args[0])
			if done(); err == nil {
				tell(command, "Wrote %s. Its secrets open only with the key, which is not in it: keep that too, elsewhere.", args[0])
			}
			return err
		},
	}
	settings.AddFlags(command.Flags(), "data-dir", "postgres-bin")
	return command
}

func restoreCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Put a backup into the private database, while AME is stopped",
		Example: "  ame restore ame.dump",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := loadSettings(command)
			if err != nil {
				return err
			}
			done := working(command, "Restoring")
			notes, err := server.Restore(command.Context(), config, quietLog(command), args[0], force)
			if done(); err == nil {
				notes = append(notes, "Restored "+args[0]+".")
			}
			for _, note := range notes {
				tell(command, "%s", note)
			}
			return err
		},
	}
	settings.AddFlags(command.Flags(), "data-dir", "postgres-bin")
	command.Flags().BoolVar(&force, "force", false, "replace a database that has systems, after backing it up")
	return command
}
