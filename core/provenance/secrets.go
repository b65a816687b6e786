package provenance

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden stands for a value that may be a secret.
const Hidden = "(hidden)"

var (
	secretKey = regexp.MustCompile(`(?i)secret|passw|credential|authorization|(^|[._-])(api_?key|key|token|auth)$`)
	urlUser   = regexp.MustCompile(`://[^/?\s]+@`)
	urlQuery  = regexp.MustCompile(`\?\S+`)
)

// Hide returns a copy of options without the texts whose keys suggest a secret, and without the credentials of URLs.
func Hide(values map[string]any) map[string]any { return new(Secrets).Hide(values) }

// Secrets remembers what has been hidden, so that the variables which supplied it can be hidden too.
type Secrets struct{ seen []string }

// Add hides a text.
func (s *Secrets) Add(text string) string {
	if !slices.Contains(s.seen, text) {
		s.seen = append(s.seen, text)
	}
	return Hidden
}

// Hide is the function [Hide].
func (s *Secrets) Hide(values map[string]any) map[string]any {
	return rewrite("", values, func(key, text string) string {
		if text != "" && (secretKey.MatchString(key) || strings.HasPrefix(text, "--export=")) { // sbatch's, which sets variables
			return s.Add(text)
		} else if !strings.Contains(text, "://") {
			return text
		}
		text = urlUser.ReplaceAllStringFunc(text, func(user string) string { return "://" + s.Add(user) + "@" })
		return urlQuery.ReplaceAllStringFunc(text, func(query string) string { return "?" + s.Add(query) })
	}).(map[string]any)
}

// HideParts returns a copy of variables without those that are part of anything hidden so far.
func (s *Secrets) HideParts(vars map[string]any) map[string]any {
	return rewrite("", vars, func(_, text string) string {
		if text != "" && slices.ContainsFunc(s.seen, func(secret string) bool { return strings.Contains(secret, text) }) {
			return Hidden
		}
		return text
	}).(map[string]any)
}

// rewrite copies a value, and changes the texts in it.
func rewrite(key string, value any, change func(key, text string) string) any {
	switch value := value.(type) {
	case string:
		return change(key, value)
	case []any:
		list := make([]any, len(value))
		for i, entry := range value {
			list[i] = rewrite(key, entry, change)
		}
		return list
	case map[string]any:
		table := make(map[string]any, len(value))
		for key, entry := range value {
			table[key] = rewrite(key, entry, change)
		}
		return table
	}
	return value
}
