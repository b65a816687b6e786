package publish

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/tandem-mt/tandem/core/store"
)

// maxName leaves room for a hash and an extension within the 255 bytes that file systems allow.
const maxName = 200

// reserved matches the names that Windows keeps for devices.
var reserved = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)`)

// Escape makes text safe as a file name, or as a key or a value in one, on every system.
// It writes what is not safe as %XX, so different texts stay different.
func Escape(text string) string {
	var name strings.Builder
	for i, r := range text {
		first, last := i == 0, i == len(text)-1
		if strings.ContainsRune(`/\:*?"<>|%,=~`, r) || unicode.IsControl(r) || first && reserved.MatchString(text) ||
			(r == '.' || r == ' ') && (first || last) {
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&name, "%%%02X", b)
			}
		} else {
			name.WriteRune(r)
		}
	}
	return name.String()
}

// Names hands out paths that differ even where case and Unicode normalisation are ignored.
type Names map[string]string

// In returns the path in dir for an escaped name. A name that is too long, or too like an earlier
// one, gets a hash after it.
func (n Names) In(dir, name string) string {
	path := dir + "/" + name
	folded := norm.NFC.String(cases.Fold().String(norm.NFD.String(path)))
	if first, taken := n[folded]; taken && first != path || len(name) > maxName {
		return dir + "/" + strings.ToValidUTF8(name[:min(len(name), maxName)], "") + "~" + store.Hash(name)[:12]
	}
	n[folded] = path
	return path
}
