package model

import (
	"strconv"
	"strings"
	"time"
)

// ParseSpan reads a positive length of time such as 90s, 12h or 30d.
func ParseSpan(text string) (span time.Duration, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if days, found := strings.CutSuffix(text, "d"); found {
		count, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(count) * 24 * time.Hour, err == nil && count > 0
	}
	span, err := time.ParseDuration(text)
	return span, err == nil && span > 0
}
