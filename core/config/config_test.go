package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

// link treats from and train as names of corpora, and init as the name of a system.
func link(_ Section, table Table) (refs []Ref, _ error) {
	for _, key := range []string{"from", "train", "init"} {
		for _, name := range table.Texts(key) {
			refs = append(refs, Ref{Key: key, Section: map[bool]Section{true: System, false: Data}[key == "init"], Name: name})
		}
	}
	return refs, nil
}

func expand(text string, settings ...string) ([]*Expansion, error) {
	c, err := Parse("x.toml", text, settings)
	if err != nil {
		return nil, err
	}
	return c.Expand(link, func(Table) ([]string, error) { return nil, nil })
}

// last describes the variants of the last item, with the values of the given keys and their baselines.
func last(t *testing.T, text string, keys string, settings ...string) string {
	t.Helper()
	items, err := expand(text, settings...)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, v := range items[len(items)-1].Variants {
		line := v.String()
		for key := range strings.FieldsSeq(keys) {
			line += fmt.Sprintf(" %#v", v.Get(key))
		}
		if v.Baseline != nil {
			line += " vs " + v.Baseline.String()
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const noisy = `
[data.clean]
[data.noisy]
from = "clean"
sweep.noise.amount = [0.5, 1.0]
[data.filtered]
from = "noisy"
`

func TestOnlyKeepsWhatItsSystemsNeed(t *testing.T) {
	const text = noisy + `
[system.first]
train = "clean"
[system.second]
train = "clean"
baseline = "first"
[system.parent]
train = "noisy"
baseline = "second"
[system.other]
train = "filtered"
[system.child]
init = "parent"
`
	for setting, want := range map[string]string{
		"only=child":              "clean noisy first second parent child",
		`only=["other", "first"]`: "clean noisy filtered first other",
		"only=chilt":              `the nearest is "child"`,
		"only=[]":                 "name a system",
	} {
		items, err := expand(text, setting)
		var names []string
		for _, x := range items {
			names = append(names, x.Item.Name)
		}
		if got := strings.Join(names, " "); got != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %q and the error %v, want %q", setting, got, err, want)
		}
	}
}

func TestExpansion(t *testing.T) {
	for name, c := range map[string]struct {
		text, keys, want string
		set              []string
	}{
		"a swept reference is a union": {text: noisy + "[system.s]\nsweep.train = ['clean', 'filtered']",
			want: "s[train=clean]; s[train=filtered,noise.amount=0.5]; s[train=filtered,noise.amount=1.0]"},
		"a shared ancestor pairs": {text: noisy + "[system.p]\ntrain = 'noisy'\n[system.s]\ninit = 'p'\ntrain = ['filtered', 'noisy']",
			want: "s[noise.amount=0.5]; s[noise.amount=1.0]"},
		"separate ancestors multiply": {text: "[data.a]\nsweep.head = [1, 2]\n[data.b]\nsweep.head = [3]\n[system.s]\ntrain = ['a', 'b']",
			want: "s[data.a.head=1,data.b.head=3]; s[data.a.head=2,data.b.head=3]"},
		"axes keep the file's order": {text: "[system.s]\nsweep.z = [1, 2]\nsweep.a.b = [[1, 2]]", want: "s[z=1,a.b=1+2]; s[z=2,a.b=1+2]"},
		"an exclusion may name an inherited axis": {text: noisy + "[system.s]\ntrain = 'noisy'\nsweep.seed = [1, 2]\n[[system.s.sweep.exclude]]\nseed = 2\nnoise.amount = 1",
			want: "s[seed=1,noise.amount=0.5]; s[seed=1,noise.amount=1.0]; s[seed=2,noise.amount=0.5]"},
		"a swept table is merged": {text: "[system.s]\nloss.a = 1\nsweep.loss = [{ b = 2 }]", keys: "loss.a loss.b", want: "s[loss=(b 2)] 1 2"},
		"a variable is one axis": {text: "[vars]\nroot = 'r/{d}'\nsweep.d = ['x', 'y']\nsweep.unused = [1, 2]\n[data.t]\nprefix = '{root}'\n[system.s]\ntrain = 't'\np = '{root}.{{d}}'",
			keys: "p", want: `s[d=x] "r/x.{d}"; s[d=y] "r/y.{d}"`},
		"a variable alone keeps its type": {text: "seed = '{n}'\nvars.sweep.n = [1, 2]\n[data.t]\n[system.s]\ntrain = 't'", keys: "seed", want: "s[n=1] 1; s[n=2] 2"},
		"swept values may hold variables": {text: "vars.sweep.d = ['x', 'y']\n[system.s]\nsweep.p = ['{d}1', '{d}2']\nsweep.exclude = [{ p = 'y2' }]\nbaseline = { system = 's', p = '{d}1' }",
			want: "s[p=x1,d=x] vs s[p=x1,d=x]; s[p=y1,d=y] vs s[p=y1,d=y]; s[p=x2,d=x] vs s[p=x1,d=x]"},
		"variables have exclusions": {text: "[vars]\nsweep.a = [1, 2]\nsweep.b = [1, 2]\nsweep.exclude = [{ a = 1, b = 1 }, { a = 2, b = 2 }]\n[system.s]\np = '{a}{b}'",
			want: "s[a=1,b=2]; s[a=2,b=1]"},
		"select hides only its key": {text: "[system.p]\nsweep.a = [1, 2]\nsweep.b = [3, 4]\nselect.over = 'a'\n[system.s]\ninit = 'p'", want: "s[b=3]; s[b=4]"},
		"a baseline is paired on what it does not fix": {text: noisy + "[system.s]\nsweep.seed = [1, 2]\nsweep.train = ['noisy']\nbaseline = { system = 's', noise.amount = 1 }\nsweep.exclude = [{ seed = 2, noise.amount = 0.5 }]",
			want: "s[seed=1,train=noisy,noise.amount=0.5] vs s[seed=1,train=noisy,noise.amount=1.0]; " +
				"s[seed=1,train=noisy,noise.amount=1.0] vs s[seed=1,train=noisy,noise.amount=1.0]; " +
				"s[seed=2,train=noisy,noise.amount=1.0] vs s[seed=2,train=noisy,noise.amount=1.0]"},
		"two systems are paired by key": {text: "evaluate.baseline = 'p'\n[system.p]\nsweep.seed = [1, 2]\n[system.s]\nsweep.seed = [2, 3]", want: "s[seed=2] vs p[seed=2]; s[seed=3]"},
		"a flag's value is TOML or bare": {text: "[system.s]", keys: "a b c d.e f", set: []string{"system.s.a=1", "system.s.b=../x y", "system.s.c=2024-01-01", "system.s.d={e=true}", `system.s.f="1"`},
			want: `s 1 "../x y" "2024-01-01" true "1"`},
		"a flag replaces a sweep": {text: "[system.s]\nsweep.a.b = [1, 2]\nsweep.c = [1, 2]\nsweep.exclude = [{ a.b = 2, c = 2 }]\nbaseline = { system = 's', a.b = 2, c = 1 }", keys: "a.b",
			set: []string{"system.s.a.b=2"}, want: "s[c=1] 2 vs s[c=1]"},
		"a flag starts a sweep":  {text: "vars.d = 'x'\n[system.s]\np = '{d}'", set: []string{"vars.sweep.d=['y', 'z']"}, want: "s[d=y]; s[d=z]"},
		"a flag sets a variable": {text: "[system.s]\np = '{data}/a'", keys: "p", set: []string{"vars.data=/c"}, want: `s "/c/a"`},
	} {
		if got := last(t, c.text, c.keys, c.set...); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestSelectOverAUnion(t *testing.T) {
	items, err := expand(noisy + "[system.s]\nsweep.train = ['clean', 'noisy']\nselect.over = 'train'")
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, choice := range items[3].Choices {
		got += fmt.Sprintln(choice, choice.Candidates)
	}
	want := "s[noise.amount=0.5] [s[train=clean] s[train=noisy,noise.amount=0.5]]\ns[noise.amount=1.0] [s[train=clean] s[train=noisy,noise.amount=1.0]]\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestMistakes(t *testing.T) {
	var huge, laughs strings.Builder
	for i := range 25 {
		fmt.Fprintf(&huge, "sweep.k%d = [1, 2, 3]\n", i)
		fmt.Fprintf(&laughs, "vars.v%d = '{v%d}{v%[2]d}{v%[2]d}'\n", i, i+1)
	}
	for _, c := range [][]string{ // text, the error, flags
		{"\nsourse = 'de'", `x.toml:2: sourse: unknown key; the nearest is "source"`},
		{"[evaluate]\n\nmetric = 'a'", `x.toml:3: evaluate.metric: unknown key; the nearest is "metrics"`},
		{"\n[sytem.a]\nx = 1", `x.toml:2: sytem: unknown key; the nearest is "system"`},
		{"[data]\nprefix = 'a'", `x.toml:2: data.prefix: want a named table`},
		{"[system.s]\na = ", `x.toml:2: unexpected EOF`},
		{"[system.s]\na = nan", `x.toml:2: system.s.a: want a finite number`},
		{"[system.s]\n[plugin.p]\ncomand = 'a'", `x.toml:3: plugin.p.comand: unknown key; the nearest is "command"`},
		{"[data.train]\n[system.s]\ntrain = 'trian'", `x.toml:3: system.s.train: there is no [data.trian]; the nearest is "train"`},
		{"[data.a]\nfrom = 'b'\n[data.b]\nfrom = 'a'", `x.toml:4: data.b.from: items depend on each other in a cycle: data.a -> data.b -> data.a`},
		{"[system.s]\nsweep.a = 1", `x.toml:2: system.s.sweep.a: want a key and a list`},
		{"[system.s]\nsweep.a = [1, 1]", `1 is listed twice`},
		{"[system.s]\na = 1\nsweep.a = [2]", `x.toml:3: system.s.sweep.a: a is both set and swept`},
		{"[system.s]\nsweep.a = [1]\nsweep.exclude = [{ a = 2 }]", `x.toml:3: system.s.sweep.exclude: 2 is not among the values of a`},
		{"[system.s]\nsweep.ab = [1]\nsweep.exclude = [{ ac = 2 }]", `"ac" is not swept; the nearest is "ab"`},
		{"[system.s]\nsweep.a = [1]\nsweep.exclude = [{ a = 1 }]", `the exclusions leave no variant`},
		{"[system.s]\nsweep.ab = [1]\nselect.over = 'a'", `x.toml:3: system.s.select.over: "a" is not swept; the nearest is "ab"`},
		{"[system.s]\nsweep.a = [1]\nselect = { over = 'a', metrik = 'b' }", `the nearest is "metric"`},
		{"evaluate.baseline = 'q'\n[system.s]", `x.toml:1: evaluate.baseline: there is no [system.q]`},
		{"[system.p]\nsweep.a = [1, 2]\n[system.s]\nbaseline = 'p'", `x.toml:4: system.s.baseline: system.p sweeps a and s does not`},
		{"[system.s]\nsweep.a = [1]\nbaseline = { system = 's', a = 3 }", `no variant of system.s has these values`},
		{"vars.domain = 1\n[system.s]\ntrain = '{domian}-x'", `x.toml:3: system.s.train: {domian} is not in [vars]; the nearest is "domain"`},
		{"vars.a = 'x{a}'\n[system.s]\np = '{a}'", `{a} is defined in terms of itself`},
		{laughs.String() + "vars.v25 = ''\n[system.s]\np = '{v0}'", `expand to more than`},
		{"[system.s]\n" + huge.String(), `x.toml:1: system.s: too many variants`},
		{"[vars]\n" + huge.String() + "[system.s]\np = '{k0}{k1}{k2}{k3}{k4}{k5}{k6}{k7}{k8}{k9}'", `too many variants`},
		{"a = '[[[['\nb = " + strings.Repeat("[", 100), `x.toml:2: nested more than 32 deep`},
		{strings.Repeat("a.", 100) + "a = 1", `x.toml:1: nested more than 32 deep`},
		{strings.Repeat("\n", maxBytes+1), `a config may have at most`},
		{"[system.s]", `--set seed: want KEY=VALUE`, "seed"},
		{"[system.s]", `--set sead=1: sead: unknown key; the nearest is "seed"`, "sead=1"},
		{"[system.s]\ntrain = 'a'", `--set system.s.train=b: system.s.train: there is no [data.b]`, "system.s.train=b"},
		{"seed = 1\n[system.s]", `--set seed.a=1: seed is 1, not a table`, "seed.a=1"},
		{"[system.s]", `strings inside a list or table need quotes`, "evaluate.metrics=[bleu,chrf]"},
		{"vars.data = 'a'\n[system.s]", `--set vars.dta=b: the config neither defines nor uses {dta}; the nearest is "data"`, "vars.dta=b"},
		{"[system.nmt]", `--set system.mnt.epochs=1: there is no [system.mnt]; the nearest is "nmt"`, "system.mnt.epochs=1"},
	} {
		_, err := expand(c[0], c[2:]...)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.60q:\ngot  %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestSavedForms(t *testing.T) {
	const text = "# ü\r\n\r\nsed = 1"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, data := range []string{text, "\uFEFF" + text, string(wide)} {
		path := filepath.Join(t.TempDir(), "x.toml")
		if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path, nil); !strings.Contains(fmt.Sprint(err), "x.toml:3: sed: unknown key") {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func TestAnotherEncodingNamesTheLine(t *testing.T) {
	for data, want := range map[string]string{"seed = 1\n# M\xfcller\n": "x.toml:2: invalid UTF-8", "s\x00=\x001\x00\n\x00": "x.toml:1: the text looks like UTF-16"} {
		path := filepath.Join(t.TempDir(), "x.toml")
		if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v", data, err)
		}
	}
}

// Lines are counted apart from the parser, so every way to write a key must be counted alike.
func TestEveryKeyHasItsLine(t *testing.T) {
	d, err := decode(`# a = [
"b=" = '[' # ]
[c]
d = """
[e] = 1"""
f = [
  [1], { g = 1, h.i = { j = 2 } },
  { g = 3 },
]
  [[k.l]]
m = 1
[[k.l]]
`)
	var got string
	for i, key := range d.keys {
		got += fmt.Sprintf("%s:%d ", key[len(key)-1], d.lines[i])
	}
	if want := "b=:2 c:3 d:4 f:6 g:7 i:7 j:7 g:8 l:10 m:11 l:12 "; got != want || len(d.lines) != len(d.keys) || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(noisy+"[system.s]\nsweep.train = ['clean', 'noisy']\nselect.over = 'train'\nbaseline = { system = 's', train = 'clean' }", "seed=1")
	f.Add("[vars]\nsweep.a = [1, 'b']\nc = '{a}x'\nsweep.exclude = [{ a = 1 }]\n[system.s]\ntest = ['{c}']\n[plugin.p]\ncommand = ['a']", "vars.c=[1]")
	f.Add("[[data.a.sweep.exclude]]\nb.c = 1\n[data.a.sweep.b]\nc = [1, { d = 2 }]", "data.a.b.c=2")
	f.Fuzz(func(t *testing.T, text, setting string) {
		if d, err := decode(text); err == nil && len(d.lines) != len(d.keys) {
			t.Fatalf("%d lines for %d keys", len(d.lines), len(d.keys))
		}
		items, err := expand(text, setting)
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Fatalf("an error without a place: %v", err)
		}
		for _, item := range items {
			seen := map[string]bool{}
			for _, v := range item.Variants {
				if seen[v.Params.identity()] {
					t.Fatalf("%s occurs twice", v)
				}
				seen[v.Params.identity()] = true
			}
		}
	})
}
