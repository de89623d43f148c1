package crypto

import (
	"maps"
	"slices"

	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// The roles that a key can have.
const (
	Seals   = "seals"
	Opens   = "opens"
	Missing = "missing"
)

// Status describes each key that is configured or in use, the sealing one first. envelopes
// counts the stored ones by key. replicas has the ids of each running replica's keys.
func (k *Keyring) Status(envelopes map[string]int64, replicas [][]string) (keys []api.Key) {
	ids := slices.Concat(k.ids, slices.Sorted(maps.Keys(envelopes)), slices.Concat(replicas...))
	for i, id := range ids {
		if slices.Index(ids, id) < i {
			continue
		}
		key := api.Key{ID: id, Role: k.roleOf(id), Secrets: envelopes[id]}
		for _, held := range replicas {
			if position := slices.Index(held, id); position == 0 {
				key.Sealing++
			} else if position < 0 {
				key.Lacking++
			}
		}
		key.Removable = key.Role != Seals && key.Secrets == 0 && key.Sealing == 0
		keys = append(keys, key)
	}
	return keys
}

func (k *Keyring) roleOf(id string) string {
	switch {
	case id == k.SealingID():
		return Seals
	case slices.Contains(k.ids, id):
		return Opens
	default:
		return Missing
	}
}

// CheckRotation refuses a rotation while the running replicas disagree on the keys of a Status.
func CheckRotation(keys []api.Key) error {
	for _, key := range keys {
		if key.Role == Seals && key.Lacking > 0 {
			return model.Errorf(model.Conflict, api.CodeReplicaLacksKey,
				"%d running replicas do not have key %s, and could not open what it seals. Add it to their AME_KEYS and restart them first.", key.Lacking, key.ID)
		}
		if key.Role == Missing && key.Sealing > 0 {
			return model.Errorf(model.Conflict, api.CodeReplicaSealsOtherwise,
				"%d running replicas seal with key %s, which is not in AME_KEYS here. Set AME_KEYS as they have it.", key.Sealing, key.ID)
		}
	}
	return nil
}

// CheckNoneMissing tells of the secrets that a rotation has had to leave as they are.
func CheckNoneMissing(keys []api.Key) error {
	for _, key := range keys {
		if key.Role == Missing && key.Secrets > 0 {
			return model.Errorf(model.Conflict, api.CodeKeyMissing,
				"The rest is done, but %d secrets are under key %s, which is not in AME_KEYS. Add it, or enter them again.", key.Secrets, key.ID)
		}
	}
	return nil
}
