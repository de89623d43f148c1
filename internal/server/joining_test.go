package server

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"
)

// One of these lengths makes an answer end exactly where net/http's buffer does.
func TestAnswersOfEveryLengthArriveWhole(t *testing.T) {
	text := strings.Repeat("0123456789", 1000)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		length, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Length", r.URL.RawQuery)
		_, _ = io.WriteString(w, text[:length])
	}))
	server.Listener, server.Config.ConnState = joiningListener{server.Listener}, sendHeld
	server.Start()
	defer server.Close()
	for _, closing := range []bool{false, true} {
		client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: closing}}
		for i := range 600 {
			length := (1+i%2)*httpBuffer - i/2
			response, err := client.Get(server.URL + "?" + strconv.Itoa(length))
			if err != nil {
				t.Fatal(err)
			}
			body, err := io.ReadAll(response.Body)
			if response.Body.Close(); err != nil || string(body) != text[:length] {
				t.Fatalf("of %d bytes, %d came: %v", length, len(body), err)
			}
		}
	}
}
