package test

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// browser is a headless Chromium that reaches loopback only.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	var path string
	for _, name := range []string{os.Getenv("AME_TEST_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil && path == "" {
			path = found
		}
	}
	if path == "" {
		t.Fatal("these tests need Chromium: install it, or set AME_TEST_CHROMIUM")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(time.Minute))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return &browser{t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *browser) click(selector chromedp.CSS) {
	b.t.Helper()
	b.do(chromedp.Click(selector))
}

func (b *browser) text(selector chromedp.CSS) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Text(selector))
	check(b.t, err)
	return text
}

func TestSwaggerUIAuthorizesAndTriesItOut(t *testing.T) {
	t.Parallel()
	w, b := newWorld(t), newBrowser(t)
	newUser(t, w.server.URL, "").get("/docs/").is(200)
	b.do(chromedp.Navigate(w.server.URL + "/docs"))
	b.click("button.authorize")
	b.do(chromedp.SendKeys(chromedp.CSS(".auth-container input"), w.admin.token))
	b.click(".auth-btn-wrapper button.authorize")
	b.click(".auth-btn-wrapper button.btn-done")
	for _, operation := range []chromedp.CSS{"#operations-Connections-saveConnection", "#operations-Definitions-saveDefinition"} {
		b.click(operation + " .opblock-summary-control")
		b.click(operation + " .try-out__btn")
		b.click(operation + " button.execute")
		holds(t, "the status shown", b.text(operation+" .live-responses-table tbody .response-col_status"), "201")
	}
	w.admin.get(orders).has("fromClause", "public.orders")
}
