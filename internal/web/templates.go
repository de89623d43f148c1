package web

import (
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/document"
)

// templates holds each page together with the shared parts.
// They are parsed on first use, so that the command line does not pay for them.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html") // the pattern is sound
	pages := map[string]*template.Template{}
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return pages
})

var functions = template.FuncMap{
	"link":    link,
	"when":    when,
	"ago":     ago,
	"words":   words,
	"took":    func(run api.Run) string { return duration(run).Round(10 * time.Millisecond).String() },
	"short":   func(text []byte) string { return document.Shorten(string(text), 400) },
	"join":    strings.Join,
	"lower":   strings.ToLower,
	"titleAt": func(pointer string) string { return operator.LabelOf(path.Base(pointer)).Title },
	"anchor":  anchor,
	"pair":    func(v view, item any) view { v.Data = item; return v },
	"plain":   func(v view, name, title, help string) control { return plainControl(v.visit, name, title, help) },
	"choices": func(c control, choices ...string) control { c.Kind, c.Choices = "select", choices; return c },
}

// link joins a page with the names below it.
func link(page string, names ...string) string {
	for _, name := range names {
		page += "/" + url.PathEscape(name)
	}
	return page
}

func when(t time.Time) string {
	if t.IsZero() || t.Equal(model.Beginning) {
		return "never"
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}

func ago(t time.Time) string {
	switch span := time.Since(t); {
	case span < time.Minute:
		return "just now"
	case span < time.Hour:
		return fmt.Sprintf("%d min ago", span/time.Minute)
	case span < 48*time.Hour:
		return fmt.Sprintf("%d h ago", span/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", span/(24*time.Hour))
	}
}

func words(state api.Health) string { return strings.Replace(string(state), "onTime", "on time", 1) }

// duration is how long a run's last attempt took, or has taken.
func duration(run api.Run) time.Duration {
	if len(run.Attempts) == 0 {
		return 0
	}
	last := run.Attempts[len(run.Attempts)-1]
	if last.FinishedAt.IsZero() {
		return max(time.Since(last.StartedAt), 0)
	}
	return last.FinishedAt.Sub(last.StartedAt)
}

// anchor gives the id of the control for a JSON pointer.
func anchor(pointer string) string {
	return "at" + strings.NewReplacer("%2F", "-", "%", "_").Replace(url.PathEscape(pointer))
}
