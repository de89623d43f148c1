package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/catalog"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

// expansion brings a system's exports in line with its catalog and its selection.
type expansion struct {
	*Service
	stored *store.Catalog
	target
	tx        *store.Tx
	caller    *Caller
	source    model.Source
	selection *catalog.Selection
	exports   map[string]*liveExport
	// choice is for a watermark whose column changes.
	choice string
	cause  cause
	// maskedByHand are the tables that a posted definition reads with masks.
	maskedByHand map[*catalog.Table]bool

	counts api.Expansion
	steps  []api.Step
	report model.Report
}

// cause is what has set an expansion off.
type cause int

const (
	// routine is a catalog, or a selection that is as it was: nobody is there to be asked.
	routine cause = iota
	// selectionEdited means that a person can be told of mistakes.
	selectionEdited
	driftResolved
)

func (s *Service) onCatalog(ctx context.Context, caller *Caller, t target, options WriteOptions, change func(*expansion) error) error {
	scope := t.scope()
	scope.Alone = true
	return s.write(ctx, caller, scope, options.DryRun, func(tx *store.Tx) error {
		x, err := s.expansionIn(tx, caller, t.system)
		if err != nil {
			return err
		}
		return change(x)
	})
}

func (s *Service) expansionIn(tx *store.Tx, caller *Caller, system model.Name) (x *expansion, err error) {
	x = &expansion{Service: s, tx: tx, caller: caller, selection: new(catalog.Selection), exports: map[string]*liveExport{}}
	if x.source, err = s.sourceIn(tx, system); err != nil {
		return nil, err
	}
	if x.system = x.source.System; x.source.Connection.Type != api.TypeDB {
		return nil, model.Errorf(model.Conflict, api.CodeNoDatabase, "Only a database has a catalog and a selection, and %s is none. Post a definition for each export.", x.system.Text)
	}
	if x.stored, err = tx.Catalog(system.Key); err != nil {
		return nil, err
	}
	if x.stored.Selection != "" {
		typed, err := parseStored(x.stored.Selection)
		if err != nil {
			return nil, err
		}
		_, x.selection = validate.Selection(typed, x.source, tx.Now, new(model.Report))
	}
	stored, err := tx.AllExports(system.Key)
	for i := 0; i < len(stored) && err == nil; i++ {
		x.exports[stored[i].AliasKey], err = s.queueIn(tx, stored[i].ExportKey)
	}
	return x, cmp.Or(err, tx.LoadExports([]store.ExportKey{dispatch.SystemKey(system.Key, api.KindDiscover)}))
}

// run does the work, and reports whether the stored tables have changed.
func (x *expansion) run() (changed bool, err error) {
	x.selection.Index(x.stored.Tables)
	entries, err := x.match()
	if err != nil {
		return false, err
	}
	maskedMissing := x.followPosted()
	maskedMissing = x.checkNamed(entries) || maskedMissing
	var arrivals []string
	for i, t := range x.stored.Tables {
		export := x.exports[model.NameKey(t.Alias)]
		maskedMissing = maskedMissing || t.Gone && !t.Dismissed && entries[i] != nil && len(entries[i].Template.Masks) > 0
		if !t.Gone && t.Former == "" && entries[i] != nil && (export == nil || t.Suspect || export.LastExecution.IsZero()) {
			arrivals = append(arrivals, t.FullName())
		}
	}
	kept := map[string]bool{}
	for i, t := range x.stored.Tables {
		if t.Selected, err = x.table(t, entries[i], maskedMissing, arrivals); err != nil {
			return false, err
		}
		kept[model.NameKey(t.Alias)] = t.Selected
		if len(t.Drift) == 0 && entries[i] != nil || t.Alias == "" || slices.Equal(t.Reviewed, t.Columns) {
			t.Reviewed = nil
		}
	}
	for _, key := range slices.Sorted(maps.Keys(x.exports)) {
		if export := x.exports[key]; export.selected() && !kept[key] {
			err = cmp.Or(err, x.unselect(export))
		}
	}
	x.stored.Tables = slices.DeleteFunc(x.stored.Tables, func(t *catalog.Table) bool { return t.Gone && t.Alias == "" && !t.Dismissed })
	changed, putErr := x.tx.PutTables(x.stored)
	return changed, cmp.Or(err, putErr)
}

// match gives each table's entry, and an alias to each that is newly selected.
func (x *expansion) match() ([]*catalog.Entry, error) {
	// Of names that differ only in case, the lower one gets the plain alias, whatever their order in the report.
	slices.SortFunc(x.stored.Tables, func(a, b *catalog.Table) int { return strings.Compare(catalog.Key(b.Table), catalog.Key(a.Table)) })
	entries, taken := make([]*catalog.Entry, len(x.stored.Tables)), map[string]bool{}
	for _, t := range x.stored.Tables {
		taken[model.NameKey(t.Alias)] = true
	}
	var unseen []store.ExportKey
	for i, t := range x.stored.Tables {
		if entries[i] = x.selection.Match(t); entries[i] == nil || t.Gone {
			continue
		}
		if t.Alias == "" {
			t.GiveAlias(x.system.Text, taken)
		}
		if key := model.NameKey(t.Alias); x.exports[key] == nil {
			unseen = append(unseen, store.ExportKey{SystemKey: x.system.Key, AliasKey: key})
		}
	}
	return entries, x.tx.LoadExports(unseen) // a deleted export's revisions go on
}

// checkNamed tells of entries that name no table, and reports whether one of them has masks.
func (x *expansion) checkNamed(entries []*catalog.Entry) (maskedMissing bool) {
	matched, names := map[string]bool{}, make([]string, len(x.stored.Tables))
	for i, t := range x.stored.Tables {
		if names[i] = t.FullName(); entries[i] != nil {
			matched[entries[i].Pointer] = true
		}
	}
	told := 0
	for _, entry := range x.selection.Entries {
		if matched[entry.Pointer] || len(names) == 0 || !entry.Wild && x.selection.Excludes(entry.Text) || entry.Wild && slices.ContainsFunc(names, entry.Covers) {
			continue
		}
		masked, tell := !entry.Wild && len(entry.Template.Masks) > 0, x.report.Warn
		if maskedMissing = maskedMissing || masked; masked && x.cause == selectionEdited {
			tell = x.report.Fail // a wildcard would let the table that is meant out unmasked
		}
		var question string
		if told++; told <= mostSuggestions {
			question = field.DidYouMean(entry.Text, names)
		}
		tell(entry.Pointer+"/name", api.CodeNotInCatalog, "%s selects nothing in the catalog. %sIf it is new, discover again.", entry.Pattern, question)
	}
	return maskedMissing
}

// mostSuggestions bounds the searches for a nearest name, each of which reads every name.
const mostSuggestions = 20

func (x *expansion) hold(export *liveExport, reason string) {
	if reason != "" {
		x.counts.Held++
	}
	if reason != "" && export.Held == "" {
		audit(x.tx, x.caller, "export.held", export.target, Reason{reason})
		export.queue.Interrupt(reason)
	}
	export.Held = reason
	export.queue.Settle()
}
