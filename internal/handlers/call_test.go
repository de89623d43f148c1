package handlers

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/coretest"
	"example.com/ame/internal/syntax/document"
)

func newCall(ctx context.Context, method, target, name string) *call {
	request := httptest.NewRequestWithContext(ctx, method, target, nil)
	return &call{w: httptest.NewRecorder(), r: request, ctx: ctx, caller: access.LocalAdmin(name), parameters: saving}
}

func TestWhichQueryParametersAreRefused(t *testing.T) {
	for request, want := range map[string]string{
		"POST dryRun":            "",
		"POST dryrun=TRUE":       "",
		"POST dryRun=perhaps":    "dryRun",
		"POST dryRn=true":        "dryRn",
		"POST utm_source=mail":   "utm_source",
		"GET utm_source=mail":    "",
		"GET cuont=3":            "cuont",
		"GET count=0":            "count",
		"GET from=%ff":           "cannot be read",
		"POST watermark=discard": "watermark",
	} {
		method, query, _ := strings.Cut(request, " ")
		err := newCall(t.Context(), method, "/?"+query, "a").readQuery()
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", request, err)
		}
	}
}

func TestATokensRequestsWaitOnlyBehindItsOwn(t *testing.T) {
	// A call that would have to wait is refused at once, because its request has ended.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for size, fit := range map[int64]int{0: quotaSize, quotaUnit: quotaSize / 2, document.MaxBytes: 2, -1: 2} {
		all := newQuotas()
		admit := func(name string) (*call, string) {
			c := newCall(ended, http.MethodPost, "/", name)
			c.r.ContentLength = size
			return c, coretest.Code(all.admit(c))
		}
		var last *call
		for i := range fit {
			var code string
			if last, code = admit("busy"); code != "" {
				t.Fatalf("request %d of %d bytes must wait", i, size)
			}
		}
		_, further := admit("busy")
		_, other := admit("other")
		last.releaseQuota()
		_, later := admit("busy")
		if further != api.CodeBusy || other != "" || later != "" {
			t.Errorf("with %d bytes a further one gave %q, another token's %q and a later one %q", size, further, other, later)
		}
	}
}
