package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tandem-mt/tandem/eval"
	"github.com/tandem-mt/tandem/eval/input"
	"github.com/tandem-mt/tandem/eval/output"
)

// scoreOptions holds the flags of tandem score, which are sacreBLEU's.
type scoreOptions struct {
	files                  input.Files
	encoding, languagePair string
	metrics                []string
	bleu                   eval.BLEUOptions
	chrf                   eval.ChrFOptions
	ter                    eval.TEROptions
	style                  output.Style
	sets                   setOptions
	threads                *int
	plugins                *pluginFlags

	sentenceLevel, confidence, pairedBS, pairedAR bool
	confidenceN, pairedBSN, pairedARN             int
	force, quiet, version                         bool
}

// singleDashFlags returns sacreBLEU's abbreviations that are longer than a letter, by full name.
func singleDashFlags() map[string]string {
	return map[string]string{
		"num-refs": "nr", "sentence-level": "sl", "smooth-value": "sv", "tokenize": "tok", "lowercase": "lc",
		"chrf-char-order": "cc", "chrf-word-order": "cw", "confidence": "ci", "confidence-n": "cin",
		"paired-ar": "par", "paired-bs": "pbs", "paired-ar-n": "parn", "paired-bs-n": "pbsn", "short": "sh", "no-color": "nc",
		"origlang": "ol",
	}
}

func (o *scoreOptions) define(f *pflag.FlagSet) {
	f.SortFlags = false
	f.StringArrayVarP(&o.files.Systems, "input", "i", nil, "one or more `files` of translations (default: standard input)")
	f.StringVar(&o.files.Source, "source", "", "the source `file`, for copy, near-copy and wrong-language")
	f.StringVarP(&o.languagePair, "language-pair", "l", "", "`SOURCE-TARGET` codes; the target chooses the tokeniser and the stemmer")
	f.IntVar(&o.files.ReferenceColumns, "num-refs", 1, "number of tab-separated references in the one reference file")
	f.StringVarP(&o.encoding, "encoding", "e", "utf-8", "character set of all files")
	f.StringArrayVarP(&o.metrics, "metrics", "m", []string{"bleu"}, "one or more `names`: "+scoreMetricNames+", or a plugin's")
	f.BoolVar(&o.sentenceLevel, "sentence-level", false, "score each line")
	o.sets.define(f)

	o.bleu, o.chrf, o.ter = eval.DefaultBLEUOptions(), eval.DefaultChrFOptions(), eval.DefaultTEROptions()
	f.StringVar(&o.bleu.Tokenize, "tokenize", o.bleu.Tokenize, "BLEU: 13a, intl, zh, char or none; auto is zh for Chinese and otherwise 13a")
	f.BoolVar(&o.bleu.Lowercase, "lowercase", false, "BLEU: ignore case")
	f.StringVarP(&o.bleu.SmoothMethod, "smooth-method", "s", o.bleu.SmoothMethod, "BLEU: exp, floor, add-k or none")
	f.Float64Var(&o.bleu.SmoothValue, "smooth-value", o.bleu.SmoothValue, "BLEU: the constant of floor and add-k; -1 means 0.1 and 1 respectively")
	f.BoolVar(&o.force, "force", false, "BLEU: do not warn of text that looks tokenised")
	f.IntVar(&o.chrf.CharOrder, "chrf-char-order", o.chrf.CharOrder, "longest character n-gram")
	f.IntVar(&o.chrf.WordOrder, "chrf-word-order", o.chrf.WordOrder, "longest word n-gram; 2 gives chrF++")
	f.IntVar(&o.chrf.Beta, "chrf-beta", o.chrf.Beta, "weight of recall against precision")
	f.BoolVar(&o.chrf.Whitespace, "chrf-whitespace", false, "keep white space in character n-grams")
	f.BoolVar(&o.chrf.Lowercase, "chrf-lowercase", false, "ignore case")
	f.BoolVar(&o.chrf.EpsSmoothing, "chrf-eps-smoothing", false, "average the F-scores of all orders, as chrF++.py does")
	f.BoolVar(&o.ter.CaseSensitive, "ter-case-sensitive", false, "tell upper from lower case")
	f.BoolVar(&o.ter.Normalized, "ter-normalized", false, "cut off punctuation and 's")
	f.BoolVar(&o.ter.NoPunct, "ter-no-punct", false, "remove punctuation")
	f.BoolVar(&o.ter.AsianSupport, "ter-asian-support", false, "extend those two to Chinese and Japanese characters")

	f.BoolVar(&o.confidence, "confidence", false, "give a 95% bootstrap interval")
	f.IntVar(&o.confidenceN, "confidence-n", eval.DefaultBootstrap().Samples, "its resamples")
	f.BoolVar(&o.pairedBS, "paired-bs", false, "test each system against the first by paired bootstrap")
	f.IntVar(&o.pairedBSN, "paired-bs-n", eval.DefaultBootstrap().Samples, "its resamples")
	f.BoolVar(&o.pairedAR, "paired-ar", false, "test each system against the first by approximate randomisation")
	f.IntVar(&o.pairedARN, "paired-ar-n", eval.DefaultRandomize().Samples, "its trials")

	f.StringVarP(&o.style.Format, "format", "f", "json", "json, text or latex; SACREBLEU_FORMAT overrides it")
	f.IntVarP(&o.style.Width, "width", "w", 1, "digits after the decimal point")
	f.BoolVarP(&o.style.ScoreOnly, "score-only", "b", false, "print the score alone")
	f.BoolVar(&o.style.Short, "short", false, "abbreviate signatures")
	f.BoolVarP(&o.quiet, "quiet", "q", false, "print no warnings")
	f.BoolVarP(&o.version, "version", "V", false, "print the version field of signatures")
	f.IntP("paired-jobs", "j", 1, "has no effect: see --threads")
	f.Bool("no-color", false, "has no effect: output is never coloured")
	for name, short := range singleDashFlags() {
		f.Lookup(name).Usage += " (also -" + short + ")"
	}
}

// fromArgparse rewrites a command line for pflag. Python's argparse also has long flags with one
// dash, unambiguous prefixes of flags, and lists that run up to the next flag.
func fromArgparse(flags *pflag.FlagSet, args []string) (out []string, _ error) {
	isFlag := func(arg string) bool { return len(arg) > 1 && arg[0] == '-' }
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return append(out, args[i:]...), nil
		}
		spelling, value, hasValue := strings.Cut(args[i], "=")
		flag, err := findScoreFlag(flags, spelling)
		switch {
		case err != nil:
			return nil, err
		case flag == nil: // a file name, or letters such as -w4 that pflag reads alike
			out = append(out, args[i])
		case hasValue:
			out = append(out, "--"+flag.Name+"="+value)
		case flag.NoOptDefVal != "":
			out = append(out, "--"+flag.Name)
		case i+1 == len(args) || isFlag(args[i+1]) && !strings.ContainsAny(args[i+1][1:2], "0123456789"):
			return nil, fmt.Errorf("%s needs a value", spelling)
		default:
			for more := true; more; {
				i++
				out = append(out, "--"+flag.Name+"="+args[i])
				more = flag.Value.Type() == "stringArray" && i+1 < len(args) && !isFlag(args[i+1])
			}
		}
	}
	return out, nil
}

// findScoreFlag returns the flag that an argument spells, or nil.
func findScoreFlag(flags *pflag.FlagSet, spelling string) (*pflag.Flag, error) {
	var exact *pflag.Flag
	var longer []string
	short := singleDashFlags()
	flags.VisitAll(func(flag *pflag.Flag) {
		switch {
		case spelling == "-" || spelling == "--":
		case spelling == "--"+flag.Name || spelling == "-"+flag.Shorthand || spelling == "-"+short[flag.Name]:
			exact = flag
		case strings.HasPrefix(spelling, "--") && strings.HasPrefix(flag.Name, spelling[2:]):
			longer = append(longer, flag.Name)
		}
	})
	if exact != nil || len(longer) == 0 {
		return exact, nil
	}
	if len(longer) > 1 {
		return nil, fmt.Errorf("%s could be --%s", spelling, strings.Join(longer, " or --"))
	}
	return flags.Lookup(longer[0]), nil
}
