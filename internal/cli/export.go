package cli

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/cli/repo"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/syntax/document"
)

type exporter struct {
	ame   *client.Client
	files repo.Files
	// variables is nil if secrets stay in their envelopes.
	variables repo.Variables
}

func exportCommand() *cobra.Command {
	var only []string
	var secrets string
	var force bool
	command := &cobra.Command{
		Use:   "export DIR",
		Short: "Write the server's configuration to a directory",
		Long:  "Write the server's configuration as files with no plaintext secret and no state.\nApplying them changes nothing.",
		Example: `  ame export config
  ame export config --system Shop --secrets references`,
		Args: cobra.ExactArgs(1),
		RunE: withClient(func(command *cobra.Command, ame *client.Client, args []string) error {
			e := exporter{ame: ame, files: repo.Files{}}
			if secrets == "references" {
				e.variables = repo.Variables{}
			} else if secrets != "envelopes" {
				return usageErrorf("--secrets is envelopes or references")
			}
			done := working(command, "Reading the systems")
			err := e.read(command.Context(), only)
			if done(); err != nil {
				return err
			}
			if twins := e.files.Twins(args[0]); len(twins) > 0 && !force {
				return fmt.Errorf("an export writes JSON, which would stand beside %s as the same document: export to another directory, or add --force", strings.Join(twins, ", "))
			}
			err = e.files.Write(args[0], func(path string, present []byte) error {
				if !force && e.variables == nil && (bytes.Contains(present, []byte(`"fromEnv"`)) || bytes.Contains(present, []byte(`"fromFile"`))) {
					return fmt.Errorf("%s has fromEnv or fromFile values, which an export would replace with values: add --force to do so", path)
				}
				return nil
			})
			if err != nil {
				return err
			}
			for _, path := range e.files.Others(args[0]) {
				tell(command, "%s is not from this export. Remove it if its export was deleted, or is now in a .json file.", path)
			}
			listVariables(command, e.variables)
			written := slices.Sorted(maps.Keys(e.files))
			return show(command, written, func() { say(command, "Wrote %s to %s.", counted(len(written), "file"), args[0]) })
		}),
	}
	flags := command.Flags()
	flags.StringSliceVar(&only, "system", nil, "export only this system; repeat for more")
	flags.StringVar(&secrets, "secrets", "envelopes", "write secrets as envelopes, or with references as fromEnv values")
	flags.BoolVar(&force, "force", false, "also replace files that have fromEnv or fromFile values, and write beside YAML files")
	completeFlag(command, "secrets", "envelopes", "references")
	return command
}

func listVariables(command *cobra.Command, variables repo.Variables) {
	if len(variables) > 0 {
		tell(command, "Before you apply, set these variables to the real secrets:")
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		tell(command, "  %s  (%s)", name, variables[name])
	}
}

func (e exporter) read(ctx context.Context, only []string) (err error) {
	systems := make([]api.System, len(only))
	for i := 0; i < len(only) && err == nil; i++ {
		systems[i], err = e.ame.System(ctx, only[i])
	}
	if len(only) == 0 {
		systems, err = allSystems(ctx, e.ame)
	}
	for i := 0; i < len(systems) && err == nil; i++ {
		err = e.system(ctx, systems[i])
	}
	return err
}

func allSystems(ctx context.Context, ame *client.Client) ([]api.System, error) {
	return client.All(func(paging ...client.Option) (api.Page[api.System], error) { return ame.Systems(ctx, paging...) })
}

func (e exporter) system(ctx context.Context, system api.System) error {
	if err := e.systemDocument(ctx, system); err != nil {
		return err
	}
	if system.Type == "" {
		return nil
	}
	connection, _, err := e.ame.ConnectionJSON(ctx, system.System)
	if err != nil {
		return err
	}
	tree, err := document.Parse(connection)
	if err != nil {
		return err
	}
	e.add(system, api.ConnectionDocument, tree)
	served, err := e.ame.DefinitionJSON(ctx, system.System, "")
	if err != nil {
		return err
	}
	if tree, err = document.ParseList(served); err == nil {
		for _, definition := range tree.Items {
			if definition.Get("state").Get("selected") == nil { // the selection makes the others
				e.add(system, api.DefinitionDocument, operator.WithoutState(definition))
			}
		}
	}
	if err != nil || system.Type != api.TypeDB {
		return err
	}
	selection, err := e.ame.SelectionJSON(ctx, system.System)
	if client.StatusOf(err) == http.StatusNotFound {
		return nil
	}
	if err == nil {
		e.files[filepath.Join(system.System, string(api.SelectionDocument)+".json")] = document.Indent(selection)
	}
	return err
}

// systemDocument has the description, and the protected columns that no other document would bring along.
func (e exporter) systemDocument(ctx context.Context, system api.System) error {
	masks, err := e.ame.Masks(ctx, system.System)
	if err != nil {
		return err
	}
	if system.Description == "" && system.Type != "" && len(masks.Undeclared) == 0 {
		return nil
	}
	encoded, err := json.Marshal(struct {
		Description string           `json:"description"`
		Masks       []api.Protection `json:"masks,omitempty"`
	}{system.Description, masks.Undeclared})
	e.files[filepath.Join(system.System, string(api.SystemDocument)+".json")] = document.Indent(encoded)
	return err
}

func (e exporter) add(system api.System, kind api.DocumentKind, tree *document.Node) {
	alias := tree.Get("alias").Value()
	if e.variables != nil {
		e.variables.ReferToEnvelopes(tree, system.System, alias)
	}
	e.files.Add(system.System, kind, alias, tree)
}
