package client

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestATokenThatIsReplacedDuringARequestIsUsed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	write := func(token string) {
		if err := os.WriteFile(file, []byte(token), 0o600); err != nil {
			t.Error(err)
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status := http.StatusNoContent
		if r.Header.Get("Authorization") != "Bearer new" {
			write("new\n")
			status = http.StatusUnauthorized
		}
		w.WriteHeader(status)
	}))
	defer server.Close()
	write("old")
	c, err := NewWithTokenFile(server.URL, file)
	if err != nil {
		t.Fatal(err)
	}
	for _, when := range []string{"as it is replaced", "while the file is empty"} {
		if err := c.DeleteSystem(t.Context(), "Shop"); err != nil {
			t.Errorf("%s: %v", when, err)
		}
		write("")
	}
}
