package plan

import bcp47 "golang.org/x/text/language"

// isOtherLanguage reports whether ext is the two-letter code of a language other than that of code.
func isOtherLanguage(ext, code string) bool {
	named, err := bcp47.ParseBase(ext)
	own, _, _ := bcp47.Raw.Make(code).Raw()
	return err == nil && len(ext) == 2 && named != own
}
