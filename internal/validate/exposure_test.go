package validate

import (
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

var privateKey = "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("marker", 10) + "\n-----END PRIVATE KEY-----"

func TestAPastedCredentialIsRefusedInEveryPlainField(t *testing.T) {
	for _, text := range []string{
		"postgres://u:marker@h/d",
		"postgres://u:marker/2@h/d",
		"postgres://u:2marker#?@2@h/d",
		"postgres://a+b@example.test:marker@[::1]/d",
		"postgres://:1234@/d?host=/run",
		"MIIEvQIBADAN" + strings.Repeat("marker", 10),
		"PuTTY-User-Key-File-3: ssh-rsa Encryption: none Private-Lines: 1 marker",
		"jdbc:postgresql://h/d?user=u&password=marker",
		"jdbc:sqlserver://h;databaseName=d;password=marker",
		"jdbc:oracle:thin:scott/marker@h:1521/d",
		"https://a.blob.core.windows.net/raw?sv=2024-11-04&sig=markermarkermarkermarker%3D",
		"Sales;Password=marker",
		"Server=h; User Id=u; PWD = {marker}",
		`Server=h;Password="marker"`,
		"Password=marker;Data Source=h",
		"AccountName=a;AccountKey=marker==",
		"Endpoint=sb://h/;SharedAccessKeyName=n;SharedAccessKey=marker",
		"host=h dbname=d password=marker",
		"password=marker host=h",
		"sales?user=u&password=marker",
		"SELECT * FROM OPENROWSET('MSOLEDBSQL', 'Server=h;Uid=u;Pwd=marker', 'SELECT 1')",
		"SELECT * FROM dblink('host=h user=u password=marker', 'SELECT 1') t (a int)",
		privateKey,
		strings.ReplaceAll(privateKey, "\n", `\n`),
		"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nmarker",
	} {
		line := strings.ReplaceAll(text, "\n", " ")
		for pointer, base := range map[string]string{"/DB/DBNm": postgres, "/DB/DBUsr": postgres, "/FILE/StorageBasePath": s3, "P/scope": rest} {
			var report model.Report
			Connection(edited(t, base, pointer+"="+line), system, noKeys, now, &report)
			expect(t, &report, "error "+pointer+" in the clear")
		}
		for pointer, bases := range map[string][2]string{"/sqlOverride": {postgres, table}, "/metadata/note": {postgres, table}, "C/q": {rest, route}} {
			var report model.Report
			Definition(edited(t, bases[1], pointer+"="+text), alias, sourceOf(t, bases[0]), noKeys, now, &report)
			expect(t, &report, "error "+pointer+" in the clear")
		}
		var report model.Report
		Selection(edited(t, "{}", "/defaults/whereClause="+text), sourceOf(t, postgres), now, &report)
		expect(t, &report, "error /defaults/whereClause in the clear")
		shown := Concealed(api.DefinitionDocument, document.NewString("sqlOverride", text))
		report = model.Report{}
		Definition(edited(t, table, "/sqlOverride="+shown), alias, sourceOf(t, postgres), noKeys, now, &report)
		if expect(t, &report, "error /sqlOverride "+removed); strings.Contains(shown, "marker") {
			t.Errorf("a form would show %q", shown)
		}
		if _, err := Reason(line); err == nil || Harmless(api.DefinitionDocument, text) {
			t.Errorf("%q passes as a reason, or in an import", text)
		}
	}
}

func TestAConnectionRefusesWhatCouldBeSQLElsewhere(t *testing.T) {
	for _, text := range []string{
		"u:marker@tcp(h:3306)/d", "u:marker@h.example.test", "scott/marker@h:1521/d", "scott/marker@ORCL", "jdbc:teradata://h/USER=u,PASSWORD=marker",
		"h:6380,password=marker,ssl=True", "Server=h;Password=%marker;", "?sv=2024-11-04&sig=markermarkermarkermarker%3D",
	} {
		for _, pointer := range []string{"/DB/DBNm", "/DB/DBUsr", "/DB/DBAlias"} {
			var report model.Report
			Connection(edited(t, postgres, pointer+"="+text), system, noKeys, now, &report)
			expect(t, &report, "error "+pointer+" in the clear")
		}
		if Harmless(api.ConnectionDocument, text) || strings.Contains(Concealed(api.ConnectionDocument, document.NewString("DBNm", text)), "marker") {
			t.Errorf("%q passes in an import, or a form shows it", text)
		}
	}
	var report model.Report
	for _, user := range []string{"ingest@server", `DOMAIN\ingest`, "postgres/db.example.test@EXAMPLE.TEST", "proxy[ingest]"} {
		Connection(edited(t, postgres, "/DB/DBUsr="+user), system, noKeys, now, &report)
	}
	expect(t, &report, "")
}

func TestTextAboutPasswordsIsNoCredential(t *testing.T) {
	for _, text := range []string{
		"WHERE password = 'x' AND host = 'h'",
		"WHERE user=1 AND password=hash",
		"WHERE dsn LIKE '%;password=%'",
		"WHERE dsn LIKE '%x;Pwd=%'",
		"SELECT 'Server=h;Password=' + @p, 'a;pwd='||p, CONCAT('a;pwd=',p)",
		`Server=\w+;Password=[^;]*`,
		`(.*);password=.*`,
		`-----BEGIN PRIVATE KEY-----[\s\S]*?-----END PRIVATE KEY-----`,
		"-----BEGIN CERTIFICATE-----\n" + strings.Repeat("A", 64),
		"Server=h;Password=;Trusted_Connection=yes",
		"https://example.test/reset?next=password&sig=1",
		"https://example.test:8443/users/a@example.test",
		"abfss://raw@account.dfs.core.windows.net/x",
		"WHERE url NOT LIKE '%://%:%@%' AND url NOT LIKE 'postgres://%:%@db1'",
		`WHERE url !~ '^https?://[^:]+:[^@]+@' AND url !~ '://\w+:\w+@host' AND url !~ '://.*:.*@host'`,
		"SELECT regexp_replace(u,'://[^:]+:[^@]+@','://***:***@'), Server=s.name,Password=s.hash FROM s",
	} {
		if e := inAnyText.find(text); e != nil {
			t.Errorf("%q is taken for %s", text, e.what)
		}
	}
}

func FuzzExposureHints(f *testing.F) {
	f.Add("Server=h;PWD=x")
	f.Add("JDBC:oracle:thin:a/b@h")
	f.Add(privateKey)
	f.Fuzz(func(t *testing.T, text string) {
		// The patterns also fold ſ to s, which no driver does.
		for _, e := range inConnections {
			if e.pattern.MatchString(text) && inConnections.find(text) == nil && !strings.Contains(text, "ſ") {
				t.Fatalf("the hints hide %s in %q", e.what, text)
			}
		}
	})
}
