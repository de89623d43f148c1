package cli

import (
	"fmt"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/ame/api"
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
	case key.Removable && key.Role == "missing":
		return "only a running replica has it; if it is the new key, add it to AME_KEYS here too"
	case key.Removable:
		return "it can go, after 'ame encrypt --refresh' in each of your repositories"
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
