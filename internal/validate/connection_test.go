package validate

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

const (
	clientCredentials = "P/grant_type=client_credentials & P/client_id=i & P/client_secret=marker"
	graph             = "/API/APIUrl=https://graph.microsoft.com/v1.0 & /API/APITokenUrl=https://login.microsoft.com/t/oauth2/v2.0/token & "
	salesforce        = "/API/APIUrl=https://x.my.salesforce.com & /API/APITokenUrl=https://login.salesforce.com/services/oauth2/token & "
	pastedKey         = "S/connection_method=private_ssh_id & S/private_key="
	serviceAccount    = "/API/APIUrl=https://www.googleapis.com/drive/v3 & /API/APITokenUrl=https://oauth2.googleapis.com/token & " +
		"P/grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer & P/scope=s & P/client_email=a@example.test & P/private_key="
	// The payload is {"iss":"i","sub":"s","aud":"a","exp":1}.
	expiredJWT = "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiJpIiwic3ViIjoicyIsImF1ZCI6ImEiLCJleHAiOjF9.c2ln"
)

func graphAt(tokenPath string) string {
	return graph + clientCredentials + " & P/scope=https://graph.microsoft.com/.default & /API/APITokenUrl=https://login.microsoftonline.com/" + tokenPath
}

func TestConnections(t *testing.T) {
	for _, c := range []struct{ base, changes, want string }{
		{postgres, `/DB/DBServerAddr=db.example.test\SALES`, ""},
		{postgres, "/DB/DBServerAddr=2001:db8::5", ""},
		{postgres, "/DB/DBServerAddr=db_1", ""},
		{postgres, "/DB/DBServerAddr=db.example.test,1433", "error /DB/DBServerAddr DBServerPort"},
		{postgres, "/DB/DBServerAddr=db.example.test:1521/service", "error /DB/DBServerAddr DBServerPort"},
		{postgres, "/DB/DBServerAddr=postgres://u:marker@h/d", "error /DB/DBServerAddr host name"},
		{postgres, "/DB/DBUsrPwd=marker\r\n", "error /DB/DBUsrPwd line break"},
		{postgres, "/DB/DBUsrPwd=" + privateKey + "\n", ""},
		{postgres, "/DB/DBUsrPwd=ame:ref:env:SHOP_PASSWORD", ""},
		{postgres, "/DB/DBUsrPwd=vault://secret/shop#password", "error /DB/DBUsrPwd ame:ref:"},
		{postgres, "/DB/DBUsrPwd=Bearer ame:ref:env:TOKEN", "error /DB/DBUsrPwd whole value"},
		{postgres, "/DB/DBUsrPwd=%DB_PASSWORD%", "error /DB/DBUsrPwd variable"},
		{postgres, "/DB/DBUsrPwd=$marker{1}", ""},
		{postgres, "/auth=identity", "error /auth "},
		{s3, "/auth=identity", "error /FILE/StorageUsr no key is stored & error /FILE/StorageUsrPwd no key is stored"},
		{s3, "/auth=identity & /FILE/StorageUsr= & /FILE/StorageUsrPwd=", ""},
		{adls, "/auth=identity & /FILE/StorageUsr= & /FILE/StorageUsrPwd=", ""},
		{sqs, "/auth=identity & Q/access_id= & Q/access_key=", ""},
		{serviceBus, "/auth=identity & Q/connection_token= & Q/queue_name=q", "error Q/namespace "},
		{serviceBus, "/auth=identity & Q/connection_token= & Q/queue_name=q & Q/namespace=orders.servicebus.windows.net", ""},
		{postgres, "/DB/DBServerPort=15432", "warning /operator generic-db"},
		{postgres, "/operator=oracle", "warning /operator postgresql"},
		{postgres, "/operator=postgersql", "error /operator postgresql"},
		{postgres, "/DB/LineDelimiter=\r\n & /timezone=Stockholm & /$schema=x", "warning /DB/LineDelimiter & error /timezone IANA"},

		{rest, "H/allow_redirects=false", "error H/allow_redirects Remove the key"},
		{rest, "H/verify_ssl=false", "error H/verify_ssl APIConnectionProperties"},
		{rest, "H/method=put", "error H/method get, post"},
		{rest, "H/X-Token=marker\n & H/X:Bad=1", "error H/X-Token line break & error H/X:Bad colon"},
		{rest, "/API/APIAuthMethod=apikey & H/Accept=x", "error /API/APIHeader X-API-Key"},
		{rest, "/API/APIAuthMethod=apikey & H/x-api-key=marker", ""},
		{rest, "/API/APIAuthMethod=bearer", "error P/bearer_token Token method"},
		{rest, "/API/APIAuthMethod=Token & P/bearer_token=Bearer marker", "warning P/bearer_token twice"},
		{rest, "P/cert_file=/c & P/key_file=" + strings.ReplaceAll(privateKey, "\n", " "), "error P/key_file private key"},
		{rest, "/API/APIAuthMethod=Basic", "error P/bearer_token no token URL"},
		{rest, "/API/APIAuthMethod=oauth", "error /API/APITokenUrl & error P/grant_type"},
		{rest, "/API/APIUrl=https://u:marker@h", "error /API/APIUrl password"},
		{rest, "/API/APIUrl=http://api.example.test & P/verify_ssl=no", "warning /API/APIUrl https & warning P/verify_ssl"},
		{rest, "/plainKeys=db_password", "error /plainKeys/0 credential"},
		{oauth, clientCredentials, ""},
		{oauth, clientCredentials + " & /API/APIAuthMethod=Basic", ""},
		{oauth, "/API/APIAuthMethod=Basic", "error P/client_id & error P/client_secret & warning P/grant_type"},
		{oauth, "P/grant_type=Client_Credentials", "error P/client_id & error P/client_secret"},
		{oauth, "P/grant_type=client-credentials", "error P/grant_type client_credentials"},
		{oauth, clientCredentials + " & /API/APITokenUrl=https://h/t?client_secret=marker", "error /API/APITokenUrl in the clear"},
		{oauth, "P/grant_type=client_credentials & P/client_id=i & P/cert_file=/c", "error P/key_file cert_file"},
		{oauth, "P/grant_type=client_credentials & P/client_assertion=marker", "error P/client_assertion_type & warning P/client_assertion RFC 7523"},
		{oauth, "P/grant_type=password", "error P/username & error P/password"},
		{oauth, "P/grant_type=refresh_token", "error P/refresh_token"},
		{oauth, "P/grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer", "error P/assertion"},
		{oauth, "P/grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer & P/assertion=" + expiredJWT, "error P/assertion expired"},
		{oauth, "P/grant_type=account_credentials", ""},
		{oauth, graph + clientCredentials, "error P/scope"},
		{oauth, graph + clientCredentials + " & P/scope=Sites.Read.All", "error P/scope .default"},
		{oauth, graph + clientCredentials + " & /API/APITokenUrl=https://gw.azure-api.net/token", "warning /API/APITokenUrl gateway"},
		{oauth, graph + clientCredentials + " & /API/APITokenUrl=https://login.microsoft.com/<TENANT_ID>/token", "error /API/APITokenUrl placeholder & error P/scope"},
		{oauth, graph + clientCredentials + " & P/resource=https://graph.microsoft.com", "error P/scope v2.0 & error P/resource refuses resource"},
		{oauth, graph + clientCredentials + " & P/resource=https://graph.microsoft.com & /API/APITokenUrl=https://login.microsoftonline.com/t/oauth2/token", ""},
		{oauth, graphAt("TENANT/oauth2/v2.0/token"), "error /API/APITokenUrl directory's id"},
		{oauth, graphAt("t/oauth2/v2.0/authorize"), "error /API/APITokenUrl /oauth2/v2.0/token & warning /API/APITokenUrl sign in"},
		{oauth, graphAt("YOUR_TENANT_ID/oauth2/v2.0/token"), "error /API/APITokenUrl directory's id"},
		{oauth, graphAt("mytenant.onmicrosoft.com/oauth2/v2.0/token"), ""},
		{oauth, graphAt("common/oauth2/v2.0/token"), "error /API/APITokenUrl nobody signs in"},
		{oauth, serviceAccount + privateKey, ""},
		{oauth, serviceAccount + "ame:ref:file:/run/secrets/key", ""},
		{oauth, serviceAccount + privateKey + " & P/client_email= & P/scope=", "error P/client_email & error P/scope"},
		{oauth, serviceAccount + strings.ReplaceAll(privateKey, "\n", `\n`), "error P/private_key line breaks"},
		{oauth, serviceAccount + `{"type":"service_account"}`, "error P/private_key whole key file"},
		{oauth, clientCredentials + " & P/private_key=" + privateKey, "warning P/private_key Nothing is signed"},
		{oauth, salesforce + clientCredentials, "error /API/APITokenUrl My Domain"},
		{oauth, salesforce + "P/grant_type=password & P/username=u & P/password=marker", "error P/client_id & error P/client_secret & warning P/grant_type 2027-02-20"},
		{oauth, clientCredentials + " & /API/APIUrl=https://api.talkdeskapp.eu & /API/APITokenUrl=https://a.talkdeskid.com/oauth/token", "error /API/APITokenUrl regions"},
		{oauth, clientCredentials + " & /API/APIUrl=https://sheets.googleapis.com/v4/ & /API/APITokenUrl=https://oauth2.googleapis.com/token", "error P/grant_type refresh_token"},

		{s3, "/FILE/StorageRegion=eusc-de-east-1 & /FILE/StorageServerAddr=h", "warning /FILE/StorageServerAddr endpoint_url"},
		{s3, "/FILE/StorageRegion=Stockholm & /FILE/StorageUsrPwd=", "error /FILE/StorageRegion & error /FILE/StorageUsrPwd required"},
		{s3, "/FILE/StorageUsr= & /FILE/StorageUsrPwd=", "warning /FILE/StorageUsr public bucket"},
		{s3, "/FILE/StorageRegion=auto & S/endpoint_url=https://account.r2.example.test", ""},
		{s3, "/FILE/StorageRegion=auto", "error /FILE/StorageRegion endpoint_url"},
		{s3, "S/endpoint_url=minio:9000", "error S/endpoint_url whole URL"},
		{adls, "/FILE/StorageBasePath=$logs/blob", ""},
		{adls, "/FILE/StorageBasePath=$mine", "error /FILE/StorageBasePath"},
		{sftp, pastedKey + privateKey + "\n & S/host_key=# h:22 SSH-2.0\nh ssh-ed25519 AAAAC3NzaC1lZDI1NTE5\n", ""},
		{sftp, pastedKey + privateKey + " & S/host_key=SHA256:" + strings.Repeat("a", 43), ""},
		{sftp, pastedKey + privateKey + " & S/host_key=yes", "error S/host_key ssh-keyscan"},
		{sftp, pastedKey + privateKey + " & S/private_ssh_id_path=/keys/id", "error S/private_key twice"},
		{sftp, pastedKey + "ssh-ed25519 AAAAmarker", "error S/private_key A public key"},
		{sftp, pastedKey + "PuTTY-User-Key-File-3: marker", "error S/private_key puttygen"},
		{s3, "/FILE/StorageName=s3://bucket", "error /FILE/StorageName s3://"},
		{s3, "/FILE/StorageName=192.168.5.4", "error /FILE/StorageName"},
		{s3, "/FILE/StorageName=Old_Bucket", "error /FILE/StorageName"},
		{s3, "/FILE/StorageName=Old_Bucket & /FILE/StorageRegion=us-east-1", "warning /FILE/StorageName 2018"},
		{s3, "/FILE/StorageType=GCS", "error /FILE/StorageType LOCAL, S3, ADLS, SFTP"},
		{s3, "/operator=sftp", "error /operator s3"},
		{adls, "/FILE/StorageName=My-Account & /FILE/StorageBasePath=a--b & /FILE/StorageUsr=", "error /FILE/StorageName & error /FILE/StorageBasePath & error /FILE/StorageUsr"},
		{sftp, "", "error S/connection_method"},
		{sftp, "S/connection_method=USER/PASS", "error /FILE/StorageUsrPwd user/pass"},
		{sftp, "S/connection_method=private_ssh_id", "error S/private_ssh_id_path"},
		{sftp, "S/connection_method=private_ssh_id & S/private_ssh_id_path=/keys/id", ""},

		{sqs, "Q/receive_batch_size=11 & Q/receive_wait_seconds=21 & Q/queue_name=a.b", "error Q/receive_batch_size 1 to 10 & error Q/receive_wait_seconds & error Q/queue_name"},
		{sqs, "Q/queue_type=RABBITMQ", "error Q/queue_type SQS"},
		{kafka, "", ""},
		{kafka, "Q/bootstrap_servers=a:9092, [2001:db8::5]:9093", ""},
		{kafka, "Q/bootstrap_servers=SASL_SSL://a:9092 & Q/topic_name=a,b", "error Q/bootstrap_servers host:port & error Q/topic_name one topic"},
		{kafka, "Q/bootstrap_servers=a & Q/consumer_group=", "error Q/bootstrap_servers host:port & error Q/consumer_group required"},
		{kafka, "Q/bootstrap_servers=,", "error Q/bootstrap_servers"},
		{kafka, "Q/auto_offset_reset=latest", "error Q/auto_offset_reset earliest"},
		{kafka, "Q/security_protocol=sasl_ssl", "error Q/sasl_mechanism SASL"},
		{kafka, "Q/security_protocol=SASL_SSL & Q/sasl_mechanism=scram-sha-512", "error Q/access_id & error Q/access_key"},
		{kafka, "Q/enable.auto.commit=True", "error Q/enable.auto.commit before their file has landed"},
		{kafka, "Q/access_key=marker", "error Q/security_protocol nobody signs in"},
		{kafka, "Q/security_protocol=PLAINTEXT", "warning Q/security_protocol in the clear"},
		{serviceBus, "Q/queue_name=orders/$DeadLetterQueue", ""},
		{serviceBus, "Q/topic_name=t & Q/subscription_name=s/$Transfer/$deadletterqueue", ""},
		{serviceBus, "Q/queue_name=orders/$Other", "error Q/queue_name"},
		{sqs, "Q/queue_type=", "error Q/queue_type queue_name"},
		{`{"Type":"CUSTOM","CUSTOM":{"CustomConnectionProperties":["queue_type=redis","queue_name=q"]}}`, "", "error Q/host"},
		{`{"Type":"CUSTOM","CUSTOM":{"CustomConnectionProperties":["marker=="]}}`, "", "error Q/0 key=value"},
		{serviceBus, "", "error Q/queue_name topic_name"},
		{serviceBus, "Q/topic_name=t", "error Q/subscription_name"},
		{serviceBus, "Q/topic_name=a/b & Q/subscription_name=s", ""},
		{serviceBus, "Q/topic_name=t & Q/subscription_name=s & Q/queue_name=q", "error Q/topic_name not both"},
		{serviceBus, "Q/queue_name=q & Q/connection_token=marker", "error Q/connection_token Endpoint="},
		{serviceBus, "Q/queue_name=q & Q/connection_token=Endpoint=sb://h/;SharedAccessSignature=marker;EntityPath=other", "error Q/connection_token EntityPath"},
		{redis, "Q/connection_token=rediss://:marker@h:6380/2", ""},
		{redis, "Q/connection_token=unix:///run/redis.sock?db=0", ""},
		{redis, "Q/connection_token=marker", "error Q/connection_token redis://"},
		{redis, "Q/host=h & Q/db=16 & Q/receive_wait_seconds=0", "warning Q/db & warning Q/receive_wait_seconds for ever"},
	} {
		t.Run(c.changes, func(t *testing.T) {
			var report model.Report
			Connection(edited(t, c.base, c.changes), system, noKeys, now, &report)
			expect(t, &report, c.want)
		})
	}
}

func TestWhichKeysAreSecret(t *testing.T) {
	var report model.Report
	typed := edited(t, rest, "H/X-API-Key=a & H/X-Tenant=b & H/X-Region=c & H/Accept=d & P/assertion=e & P/never_heard_of=f & P/token_auth_method=g & /plainKeys=x-region")
	var pointers []string
	for _, secret := range Connection(typed, system, noKeys, now, &report).Secrets {
		pointers = append(pointers, secret.Pointer)
	}
	want := []string{
		"/API/APIHeader/X-API-Key",
		"/API/APIHeader/X-Tenant",
		"/API/APIConnectionProperties/assertion",
		"/API/APIConnectionProperties/never_heard_of",
	}
	if diff := cmp.Diff(want, pointers); diff != "" {
		t.Errorf("secrets (-want +got):\n%s", diff)
	}
}

func FuzzConnection(f *testing.F) {
	for _, seed := range []string{postgres, oauth, s3, sftp, sqs, serviceBus, redis} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		typed, err := document.Parse([]byte(text))
		if err != nil {
			return
		}
		var report model.Report
		checked := Connection(typed, system, noKeys, now, &report)
		if report.Err() != nil {
			return
		}
		stored := string(checked.Document.JSON())
		if again := Connection(edited(t, stored, ""), system, noKeys, now, &report); report.Err() != nil || string(again.Document.JSON()) != stored {
			t.Fatalf("%s cannot be posted back: %v", stored, report.Err())
		}
	})
}
