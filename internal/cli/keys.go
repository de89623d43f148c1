package cli

import (
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/internal/server"
	"example.com/ame/internal/settings"
)

func keyCommand() *cobra.Command {
	status := administering(&cobra.Command{
		Use: "status", Short: "Say which keys are in use, and when an old one can go", Example: "  ame key status", Args: cobra.NoArgs,
	}, keyStatus)
	rotate := administering(&cobra.Command{
		Use:     "rotate",
		Short:   "Seal every secret under the first of AME_KEYS",
		Long:    "Seal every secret under the first of AME_KEYS, while AME runs. It can be stopped and run again.",
		Example: "  AME_KEYS=$NEW_KEY,$OLD_KEY ame key rotate",
		Args:    cobra.NoArgs,
	}, rotateKeys)
	return group("key", "Rotate the encryption key", status, rotate)
}

func keyStatus(command *cobra.Command, ame administration, _ []string) error {
	keys, err := ame.Keys(command.Context())
	if err != nil {
		return err
	}
	return showRows(command, keys.Items, "KEY ROLE SECRETS ADVICE", func(key api.Key) []string {
		return []string{key.ID, key.Role, fmt.Sprint(key.Secrets), advise(key)}
	})
}

func advise(key api.Key) string {
	switch {
	case key.Role == "seals" && key.Lacking > 0:
		return "add it to the " + counted(key.Lacking, "running replica") + " without it"
	case key.Role == "seals":
		return "keep it"
	case key.Removable:
		return "it can go, once 'ame encrypt --refresh' has had your repositories"
	case key.Sealing > 0:
		return "keep it: " + counted(key.Sealing, "running replica") + " still sealing with it"
	case key.Role == "missing":
		return "add it to AME_KEYS, or enter its secrets again"
	default:
		return "keep it, and run 'ame key rotate'"
	}
}

func rotateKeys(command *cobra.Command, ame administration, _ []string) error {
	var state atomic.Pointer[string]
	state.Store(new("Sealing"))
	done := progress(command, func() string { return *state.Load() })
	rotated, err := ame.Rotate(command.Context(), func(done, all int) { state.Store(new(fmt.Sprintf("Sealed %d of %d", done, all))) })
	if done(); err != nil {
		return err
	}
	return show(command, rotated, func() { say(command, "Sealed %s again. See 'ame key status'.", counted(rotated.Count, "document")) })
}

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
