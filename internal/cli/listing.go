package cli

import (
	"time"

	"github.com/spf13/cobra"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/model"
)

// listing holds the flags of a command that shows the newest of a long list.
type listing struct {
	limit   int
	filters map[string]*string
}

func (l *listing) addFlags(command *cobra.Command, filters map[string]string) {
	command.Flags().IntVar(&l.limit, "limit", 50, "the most to show; 0 shows all")
	l.filters = map[string]*string{}
	for name, help := range filters {
		l.filters[name] = command.Flags().String(name, "", help)
	}
}

// query gives the filters, and those for the system and alias among args.
func (l *listing) query(args []string) []client.Option {
	options := []client.Option{client.Query("system", optional(args, 0)), client.Query("alias", optional(args, 1))}
	for name, value := range l.filters {
		if name == "from" || name == "to" || name == "since" {
			*value = timeOrAgo(*value)
		}
		options = append(options, client.Query(name, *value))
	}
	return options
}

// timeOrAgo lets a span such as 2h stand for that long ago.
func timeOrAgo(text string) string {
	if span, ok := model.ParseSpan(text); ok {
		return time.Now().Add(-span).Format(time.RFC3339)
	}
	return text
}

func newest[T any](command *cobra.Command, limit int, list func(...client.Option) (api.Page[T], error)) (items []T, err error) {
	for next := ""; ; {
		size := 1000
		if limit > 0 {
			size = min(size, limit-len(items))
		}
		page, err := list(client.Limit(size), client.Cursor(next))
		if items, next = append(items, page.Items...), page.Next; err != nil || next == "" {
			return items, err
		}
		if len(items) == limit {
			tell(command, "There are more: raise --limit.")
			return items, nil
		}
	}
}
