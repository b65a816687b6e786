package eval

import (
	"slices"
	"strconv"
	"strings"
)

const (
	// Version signs the metrics that sacreBLEU has too, with the release that they match.
	Version = "2.6.0+tandem"
	// ownVersion signs the others, and changes when one of their definitions does.
	ownVersion = "tandem-1"
)

// A Signature lists the settings that must be equal for two scores to be comparable.
type Signature []Field

// A Field is one setting of a [Signature].
type Field struct{ Key, ShortKey, Value string }

// String formats the signature as "nrefs:1|case:mixed|…".
func (s Signature) String() string { return s.Format(false) }

// Format is like String, with abbreviated keys if short is set.
func (s Signature) Format(short bool) string {
	fields := make([]string, len(s))
	for i, field := range s {
		fields[i] = choose(short, field.ShortKey, field.Key) + ":" + field.Value
	}
	return strings.Join(fields, "|")
}

func sign(info Info, references int) Signature {
	return slices.Concat(Signature{{"nrefs", "#", strconv.Itoa(references)}}, info.Settings)
}

func caseField(lowercase bool) Field { return Field{"case", "c", choose(lowercase, "lc", "mixed")} }

func versionField(version string) Field { return Field{"version", "v", version} }

func yesNo(on bool) string { return choose(on, "yes", "no") }
