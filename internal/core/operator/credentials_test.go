package operator

import (
	"strings"
	"testing"
)

func TestNamesOfCredentials(t *testing.T) {
	for want, keys := range map[bool]string{
		true:  "password db_pwd X-API-Key apikey APIKey key client_secret accessToken Authorization sig X-Amz-Signature access_id Cookie auth user.pass x-functions-key page_token token_type_secret",
		false: "author monkey keyword sort_key partitionKey passenger design page limit since bypass tenant X-Region max_tokens maxOutputTokens nextPageToken token_type secretary",
	} {
		for key := range strings.FieldsSeq(keys) {
			if NamesCredential(key) != want {
				t.Errorf("NamesCredential(%q) is not %v", key, want)
			}
		}
	}
}
