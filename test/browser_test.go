package test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// browser is a headless Chromium that reaches loopback only.
type browser struct {
	t    *testing.T
	ctx  context.Context
	site string
}

func newBrowser(t *testing.T, site string) *browser {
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
	return &browser{t, ctx, site}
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

func signedIn(t *testing.T, u *user) *browser {
	b := newBrowser(t, u.url)
	b.open("/")
	b.do(chromedp.SendKeys(chromedp.CSS("#token"), u.token))
	b.press("main button")
	return b
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.site + path))
}

// evaluate runs a script whose value, or whose promise's, is a string.
func (b *browser) evaluate(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	check(b.t, err)
	return value
}

func (b *browser) html() string { return b.evaluate("document.documentElement.outerHTML") }

// until waits for a condition, also across a navigation.
func (b *browser) until(what, condition string) {
	b.t.Helper()
	eventually(b.t, what, func() bool {
		met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition))
		return met
	})
}

func (b *browser) shows(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("the page shows "+text, fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// press clicks what leads to another page, agrees to any question, and waits for that page.
func (b *browser) press(selector string) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(`window.left = true; window.confirm = () => true; document.querySelector(%q).scrollIntoView({block: "center"}); ""`, selector))
	b.click(chromedp.CSS(selector))
	b.until("pressing "+selector+" has loaded a page", `!window.left && document.readyState === "complete"`)
}

// set enters a value as typing would.
func (b *browser) set(selector, value string) {
	b.t.Helper()
	b.evaluate(fmt.Sprintf(`{ const control = document.querySelector(%q); control.value = %q;
		for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, {bubbles: true})); } ""`, selector, value))
}

// fill sets fields by their path in the document, or by a selector that starts with #.
func (b *browser) fill(fields object) {
	b.t.Helper()
	for path, value := range fields {
		if !strings.HasPrefix(path, "#") {
			path = "#at-" + strings.ReplaceAll(path, "/", "-")
		}
		b.set(path, fmt.Sprint(value))
	}
}

// redraw is fill for a field that has the form drawn again.
func (b *browser) redraw(fields object) {
	b.t.Helper()
	b.evaluate(`document.getElementById("editor").old = true; ""`)
	b.fill(fields)
	b.until("the form is drawn again", `!document.getElementById("editor").old`)
}

func (b *browser) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	check(b.t, err)
}

func (b *browser) screenshot(name string) {
	if directory := os.Getenv("AME_TEST_SCREENSHOTS"); directory != "" {
		check(b.t, os.WriteFile(filepath.Join(directory, name+".png"), must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100))), 0o644))
	}
}

func TestSwaggerUIAuthorizesAndTriesItOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	b := newBrowser(t, w.server.URL)
	newUser(t, w.server.URL, "").get("/docs/").is(200)
	b.open("/docs")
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
