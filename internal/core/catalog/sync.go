package catalog

import (
	"slices"

	"example.com/ame/api"
)

// Resolve decides how an export syncs. t is nil where there is no catalog. met
// is false if the definition asks for a mode that its table cannot give.
func Resolve(d *api.Definition, t *Table) (r api.Resolution, met bool) {
	key := d.PrimaryKey
	if len(key) == 0 && t != nil {
		key = t.PrimaryKey
	}
	r.PrimaryKey = slices.Clone(key)
	r.SyncMode, r.SyncReason, met = chooseMode(d, t, len(key) > 0)
	return r, met
}

func chooseMode(d *api.Definition, t *Table, hasKey bool) (mode api.SyncMode, reason string, met bool) {
	asked := d.SyncMode
	wantsLog := t != nil && (asked == api.SyncAuto || asked.FollowsChanges())
	canFollowLog := wantsLog && t.Kind == api.TableKind && hasKey
	switch {
	case asked == api.SyncFull, asked.FollowsChanges() && t == nil:
		return asked, "The definition asks for it.", true
	case canFollowLog && t.ChangeTracking && asked != api.SyncCDC:
		return api.SyncCT, "The table has change tracking and a key.", true
	case canFollowLog && t.CDC && asked != api.SyncCT:
		return api.SyncCDC, "The table has change data capture and a key.", true
	case d.FilterColumn != "" && !asked.FollowsChanges():
		return api.SyncIncremental, "It has the filter column " + d.FilterColumn + ".", true
	case t == nil:
		return api.SyncFull, "No catalog has this table.", true
	case !wantsLog:
		return api.SyncFull, "It has no filter column.", true
	case t.Kind == api.ViewKind:
		return api.SyncFull, "A view has no change log.", true
	case !hasKey:
		return api.SyncFull, "The table has no key. Name one in primaryKey to follow its changes.", true
	case asked == api.SyncAuto:
		return api.SyncFull, "The table has neither change tracking nor change data capture.", true
	default:
		return api.SyncFull, "The source does not log this table's changes in that way.", false
	}
}
