package sealing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/api"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/validate"
)

const passwordAt = "/DB/DBUsrPwd"

var oldKey, newKey = crypto.GenerateKey(), crypto.GenerateKey()

func sealerWith(t *testing.T, keys ...string) Sealer {
	ring, err := crypto.ParseKeys(strings.Join(keys, ","))
	if err != nil {
		t.Fatal(err)
	}
	return Sealer{Keys: ring, SystemKey: "shop"}
}

func sealConnection(t *testing.T, s Sealer, user, password, previous string) Document {
	typed := coretest.Parse(t, fmt.Sprintf(`{"DB":{"DBUsr":%q,"DBUsrPwd":%q}}`, user, password))
	node, _ := typed.Nearest(passwordAt)
	sealed, err := s.Seal(typed, []validate.Secret{{Pointer: passwordAt, Node: node, Plain: true}}, previous)
	if err != nil {
		t.Fatal(err)
	}
	return sealed
}

func TestASecretKeepsItsEnvelopeUntilItOrTheKeyChanges(t *testing.T) {
	first := sealConnection(t, sealerWith(t, oldKey), "ingest", "marker-one", "")
	for name, c := range map[string]struct {
		keys           []string
		user, password string
		sameEnvelope   bool
		changes        []api.Change
	}{
		"the same again":   {[]string{oldKey}, "ingest", "marker-one", true, nil},
		"another user":     {[]string{oldKey}, "other", "marker-one", true, []api.Change{{Pointer: "/DB/DBUsr", From: []byte(`"ingest"`), To: []byte(`"other"`)}}},
		"another password": {[]string{oldKey}, "ingest", "marker-two", false, []api.Change{{Pointer: passwordAt, Note: "secret changed"}}},
		"another key":      {[]string{newKey, oldKey}, "ingest", "marker-one", false, nil},
	} {
		s := sealerWith(t, c.keys...)
		sealed := sealConnection(t, s, c.user, c.password, first.Stored)
		if diff := cmp.Diff(c.changes, sealed.Changes); diff != "" || cmp.Equal(envelopesIn(sealed.Stored), envelopesIn(first.Stored)) != c.sameEnvelope {
			t.Errorf("%s gave %s %s", name, sealed.Stored, diff)
		}
		revealed, err := s.Reveal([]byte(sealed.Stored))
		if strings.Contains(sealed.Stored, "marker") || sealed.Masked != Mask(sealed.Stored) || !strings.Contains(string(revealed), c.password) {
			t.Errorf("%s gave %+v, which opens to %s, %v", name, sealed, revealed, err)
		}
	}
}

func TestAMissingKeyKeepsFromAListOnlyWhatNeedsIt(t *testing.T) {
	lost := sealConnection(t, sealerWith(t, oldKey), "a", "marker-one", "").Stored
	s := sealerWith(t, newKey)
	if _, err := s.Reveal([]byte(lost)); coretest.Code(err) != api.CodeKeyMissing {
		t.Errorf("the document gave %v", err)
	}
	list, err := s.Reveal([]byte("[" + lost + "," + sealConnection(t, s, "b", "marker-two", "").Stored + "]"))
	if diff := cmp.Diff(`[{"DB":{"DBUsr":"b","DBUsrPwd":"marker-two"}}]`+"\n", string(list)); diff != "" {
		t.Error(err, diff)
	}
	if s.Reseal(lost) != lost {
		t.Error("an envelope that cannot be opened was changed")
	}
	if _, err := s.Reveal([]byte(sealerWith(t, newKey, oldKey).Reseal(lost))); err != nil {
		t.Errorf("after a rotation it gave %v", err)
	}
}

func TestAFailureLosesPresentAndFormerSecrets(t *testing.T) {
	s := sealerWith(t, oldKey)
	var former, stored string
	for i := range keptFormerSecrets + 5 {
		next := sealConnection(t, s, "ingest", fmt.Sprintf("marker-%02d", i), stored).Stored
		former = s.Remember(former, stored, next)
		stored = next
	}
	for _, c := range []struct {
		sealer        Sealer
		message, want string
	}{
		{s, "marker-36, marker-35 and marker-04 failed", "[redacted], [redacted] and [redacted] failed"},
		{s, "marker-03 is long gone", "marker-03 is long gone"},
		{s, " \n", "The agent gave no reason."},
		{s, "a\x00b", "a\uFFFDb"},
		{sealerWith(t, newKey), "marker-36", "The agent's message is withheld"},
	} {
		if got := c.sealer.CleanFailure(c.message, former, stored); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q became %q", c.message, got)
		}
	}
}

func TestARevisionIsRestoredWithThePresentOrTheGivenSecret(t *testing.T) {
	present := sealConnection(t, sealerWith(t, oldKey), "ingest", "marker-one", "")
	for name, c := range map[string]struct {
		present string
		given   map[string]string
		want    string
	}{
		"the present one":     {present.Stored, nil, envelopesIn(present.Stored)[0]},
		"a given one":         {present.Stored, map[string]string{passwordAt: "given"}, "given"},
		"neither":             {"", nil, api.CodeRequired},
		"one in no such spot": {present.Stored, map[string]string{"/DB/Password": "given"}, api.CodeUnknown},
	} {
		typed, err := Restore(present.Masked, c.present, c.given)
		got := coretest.Code(err)
		if err == nil {
			got = typed.Get("DB").Get("DBUsrPwd").Text
		}
		if got != c.want {
			t.Errorf("%s gave %s", name, got)
		}
	}
}
