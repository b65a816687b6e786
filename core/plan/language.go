package plan

import (
	"strings"

	bcp47 "golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// isOtherLanguage reports whether ext is the two-letter code of a language other than that of code.
func isOtherLanguage(ext, code string) bool {
	named, err := bcp47.ParseBase(ext)
	own, _, _ := bcp47.Raw.Make(code).Raw()
	return err == nil && len(ext) == 2 && named != own
}

// namesLanguage reports whether a heading is a language's name, in English or in itself, or its code with a region.
func namesLanguage(heading, code string) bool {
	tag, err := bcp47.Parse(code)
	if err != nil || heading == "" {
		return false
	}
	region, _ := strings.CutPrefix(strings.ReplaceAll(heading, "_", "-"), code+"-")
	_, err = bcp47.ParseRegion(region)
	return err == nil && len(region) < len(heading) ||
		strings.EqualFold(heading, display.English.Tags().Name(tag)) || strings.EqualFold(heading, display.Self.Name(tag))
}
