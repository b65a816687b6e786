package config

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// The kinds of executor.
const (
	Local = "local"
	Slurm = "slurm"
)

// Executor is the [executor] table: where steps run, and with what. It never changes a result.
type Executor struct {
	Kind        string
	StepsPerGPU int // on this machine

	// The rest is for Slurm. It is checked under either kind, so that --set can switch between them.
	Jobs    int // the most that are submitted at a time
	Retries int // the most attempts in a row that leave no new checkpoint
	// Poll is how often the queue is read, and Latency how long a file may take to appear on another machine.
	Poll, Latency time.Duration

	table Table
}

// Request is what a step asks of a cluster. A zero field is left to the step or the cluster.
type Request struct {
	Local              *bool // run it on the host
	Cores              int
	Memory             int64  // in bytes
	GPUs               string // as after "gpu:" in Slurm's --gres; "0" for none
	Time               string // as Slurm's --time
	Partition, Account string
	Options            []string // further arguments of sbatch
}

var (
	slurmTime = regexp.MustCompile(`^(\d+-)?\d+(:\d+){0,2}$`)
	slurmGPUs = regexp.MustCompile(`^([\w.-]+:)?\d+$`)
	sizeText  = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?([MGT])(?:i?B)?$`)
	// ownOptions are the options of sbatch by which the host finds and follows a job, or that have a key.
	ownOptions = []string{"job-name", "output", "error", "chdir", "wrap", "array", "wait", "test-only", "clusters", "dependency",
		"cpus-per-task", "mem", "time", "partition", "account"}

	positive = Type{"a whole number from 1 to 100000", func(v any) bool { n, _ := v.(int64); return n > 0 && n <= 100000 }}
	seconds  = Type{"a number of seconds from 0.01 to 3600", func(v any) bool { return number(v) >= 0.01 && number(v) <= 3600 }}
)

func requestSchema() Schema {
	return Schema{"cores": positive, "partition": Text, "account": Text,
		"local":  {"true or false", func(v any) bool { _, ok := v.(bool); return ok }},
		"memory": {`a size with its unit, such as "500M" or "16G"`, func(v any) bool { return size(v) > 0 }},
		"gpus":   {`a number, or a type and a number such as "a100:2"`, func(v any) bool { return slurmGPUs.MatchString(Format(v)) }},
		"time":   {`minutes, or a string such as "4:00:00" or "2-00:00:00"`, func(v any) bool { return slurmTime.MatchString(Format(v)) }},
		"options": {`a list of sbatch's long options, such as ["--qos=long"]`, func(v any) bool {
			return all(asList(v), func(entry any) bool { s, _ := entry.(string); return len(s) > 2 && strings.HasPrefix(s, "--") })
		}},
	}
}

func number(value any) float64 {
	if whole, ok := value.(int64); ok {
		return float64(whole)
	}
	n, _ := value.(float64)
	return n
}

// size reads a size as Slurm does, in powers of 1024. It returns 0 for anything else.
func size(value any) int64 {
	match := sizeText.FindStringSubmatch(Format(value))
	if match == nil {
		return 0
	}
	bytes, _ := humanize.ParseBytes(match[1] + match[2] + "iB")
	return max(0, int64(bytes))
}

// readExecutor reads the keys that say where a run works: store and [executor].
func (c *Config) readExecutor() error {
	fill := filling{vars: &c.vars}
	root := c.root.Without(slices.DeleteFunc(c.root.Keys(), func(key string) bool { return key == "store" || key == "executor" })...)
	if root = root.With(fill.table(root.Values, nil)); fill.open != nil {
		return root.errorAt(fill.at, fmt.Errorf("{%s} is swept, and this key cannot be", fill.open.Key))
	} else if fill.err != nil {
		return root.errorAt(fill.at, fill.err)
	}
	if dir := root.Text("store"); dir != "" {
		c.Store = c.Resolve(dir)
	}
	t := root.Sub("executor")
	schema := requestSchema()
	delete(schema, "local")
	maps.Copy(schema, Schema{"steps": Subtable, "steps_per_gpu": positive, "jobs": positive, "retries": positive,
		"poll_seconds": seconds, "latency_seconds": seconds,
		"kind": {strconv.Quote(Local) + " or " + strconv.Quote(Slurm), func(v any) bool { return v == Local || v == Slurm }}})
	if err := checkRequest(t, schema); err != nil {
		return err
	}
	for _, name := range t.Sub("steps").Keys() {
		if !Subtable.Accepts(t.Sub("steps").Values[name]) {
			return t.errorAt([]string{"steps", name}, fmt.Errorf("want a table for a kind of step, such as [executor.steps.train]"))
		} else if err := checkRequest(t.sub("steps", name), requestSchema()); err != nil {
			return err
		}
	}
	duration := func(key string, otherwise float64) time.Duration {
		return time.Duration(cmp.Or(number(t.Get(key)), otherwise) * float64(time.Second))
	}
	c.Executor = Executor{Kind: cmp.Or(t.Text("kind"), Local), StepsPerGPU: int(cmp.Or(t.Int("steps_per_gpu"), 2)),
		Jobs: int(cmp.Or(t.Int("jobs"), 32)), Retries: int(cmp.Or(t.Int("retries"), 3)),
		Poll: duration("poll_seconds", 5), Latency: duration("latency_seconds", 90), table: t}
	return nil
}

func checkRequest(t Table, schema Schema) error {
	if err := t.Check(schema); err != nil {
		return err
	}
	for _, option := range t.Texts("options") {
		if name, _, _ := strings.Cut(option[2:], "="); slices.Contains(ownOptions, name) {
			return t.Errorf("options", "--%s is Tandem's to set; cores, memory, time, partition and account have keys of their own", name)
		}
	}
	return nil
}

// Request returns what [executor] asks for a step of the given kinds. A later kind overrides an earlier one, and options add up.
func (e Executor) Request(kinds []string) (r Request) {
	tables := []Table{e.table}
	for _, kind := range kinds {
		tables = append(tables, e.table.sub("steps", kind))
	}
	for _, t := range tables {
		if local, set := t.Get("local").(bool); set {
			r.Local = &local
		}
		if t.Has("gpus") {
			r.GPUs = Format(t.Get("gpus"))
		}
		if t.Has("time") {
			r.Time = Format(t.Get("time"))
		}
		if t.Has("memory") {
			r.Memory = size(t.Get("memory"))
		}
		r.Cores, r.Options = cmp.Or(int(t.Int("cores")), r.Cores), append(r.Options, t.Texts("options")...)
		r.Partition, r.Account = cmp.Or(t.Text("partition"), r.Partition), cmp.Or(t.Text("account"), r.Account)
	}
	return r
}

// Describes reports whether there is an [executor.steps.KIND] table for a kind of step.
func (e Executor) Describes(kind string) bool { return e.table.Sub("steps").Has(kind) }

// CheckKinds refuses an [executor.steps.KIND] table whose kind is not among the known ones.
func (e Executor) CheckKinds(known []string) error {
	for _, kind := range e.table.Sub("steps").Keys() {
		if !slices.Contains(known, kind) {
			return e.table.errorAt([]string{"steps", kind}, fmt.Errorf("no step is of this kind; there are %s", strings.Join(known, ", ")))
		}
	}
	return nil
}

// Values returns the whole config, with its --set flags applied. The caller must not change it.
func (c *Config) Values() map[string]any { return c.root.Values }
