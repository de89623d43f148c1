package validate

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

var (
	now       = time.Date(2026, time.August, 12, 12, 0, 0, 0, time.UTC)
	system, _ = model.SystemName("Shop")
	alias, _  = model.AliasName("Shop.Orders")
)

func noKeys(string) (model.Secret, error) { return model.Secret{}, errors.New("there is no key") }

const (
	postgres   = `{"Type":"DB","timezone":"UTC","DB":{"DBNm":"d","DBServerAddr":"h","DBServerPort":5432,"DBUsr":"u","DBUsrPwd":"marker"}}`
	sqlServer  = `{"Type":"DB","DB":{"DBNm":"d","DBServerAddr":"h","DBServerPort":1433,"DBUsr":"u","DBUsrPwd":"marker"}}`
	rest       = `{"Type":"API","timezone":"UTC","API":{"APIUrl":"https://api.example.test","APIAuthMethod":"None"}}`
	oauth      = `{"Type":"API","API":{"APIUrl":"https://api.example.test","APIAuthMethod":"OAuth 2.0","APITokenUrl":"https://id.example.test/token"}}`
	s3         = `{"Type":"FILE","timezone":"UTC","FILE":{"StorageType":"S3","StorageName":"bucket","StorageRegion":"eu-north-1","StorageUsr":"u","StorageUsrPwd":"marker"}}`
	adls       = `{"Type":"FILE","timezone":"UTC","FILE":{"StorageType":"adls","StorageName":"account","StorageBasePath":"raw","StorageUsr":"u","StorageUsrPwd":"marker"}}`
	sftp       = `{"Type":"FILE","FILE":{"StorageType":"SFTP","StorageServerAddr":"h","StorageUsr":"u"}}`
	sqs        = `{"Type":"CUSTOM","CUSTOM":{"CustomConnectionProperties":{"queue_type":"sqs","queue_name":"q.fifo","region":"us-gov-west-1","access_id":"marker","access_key":"marker"}}}`
	serviceBus = `{"Type":"CUSTOM","CUSTOM":{"CustomConnectionProperties":{"queue_type":"SERVICEBUS","connection_token":"endpoint=sb://h/;SharedAccessKeyName=n;SharedAccessKey=marker=="}}}`
	kafka      = `{"Type":"CUSTOM","CUSTOM":{"CustomConnectionProperties":{"queue_type":"kafka","bootstrap_servers":"a:9092","topic_name":"t","consumer_group":"g","security_protocol":"SSL"}}}`
	redis      = `{"Type":"CUSTOM","CUSTOM":{"CustomConnectionProperties":{"queue_type":"REDIS","queue_name":"q"}}}`
)

// edited applies changes, written as "pointer=value" and separated by " & ".
// A pointer may be shortened with one of the abbreviations.
func edited(t testing.TB, base, changes string) *document.Node {
	t.Helper()
	typed, err := document.Parse([]byte(base))
	if err != nil {
		t.Fatal(err)
	}
	for change := range strings.SplitSeq(changes, " & ") {
		if pointer, value, found := strings.Cut(change, "="); found {
			typed.Put(abbreviations.Replace(pointer), value)
		}
	}
	return typed
}

var abbreviations = strings.NewReplacer(
	"P/", "/API/APIConnectionProperties/", "H/", "/API/APIHeader/", "S/", "/FILE/StorageConnectionProperties/",
	"Q/", "/CUSTOM/CustomConnectionProperties/", "C/", "/filterCondition/")

func sourceOf(t testing.TB, connection string) model.Source {
	t.Helper()
	var report model.Report
	checked := Connection(edited(t, connection, ""), system, noKeys, now, &report)
	source := model.Source{System: system}
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	source.Operator = checked.Operator.ID
	if err := checked.Document.Decode(&source.Connection); err != nil {
		t.Fatal(err)
	}
	return source
}

// expect compares a report with "error POINTER words" and "warning POINTER
// words", separated by " & ". It allows no other fault, and no secret in any.
func expect(t *testing.T, report *model.Report, want string) {
	t.Helper()
	faults := map[string][]api.Fault{"error": slices.Clone(report.Errors), "warning": slices.Clone(report.Warnings)}
	for _, fault := range slices.Concat(report.Errors, report.Warnings) {
		if strings.Contains(fault.Message, "marker") {
			t.Errorf("a message quotes a secret: %s", fault.Message)
		}
	}
	for wanted := range strings.SplitSeq(want, " & ") {
		parts := append(strings.SplitN(wanted, " ", 3), "", "")
		i := slices.IndexFunc(faults[parts[0]], func(f api.Fault) bool {
			return f.Pointer == abbreviations.Replace(parts[1]) && strings.Contains(f.Message, parts[2])
		})
		if i >= 0 {
			faults[parts[0]] = slices.Delete(faults[parts[0]], i, i+1)
		} else if wanted != "" {
			t.Errorf("there is no %s", wanted)
		}
	}
	if len(faults["error"])+len(faults["warning"]) > 0 {
		t.Errorf("there are also %v", faults)
	}
}
