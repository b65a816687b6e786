package slurm

import (
	"context"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tandem-mt/tandem/core/store"
)

// script is the same for every job. Paths are its arguments, so no name is ever read as code.
// Slurm's own --output would expand % and \ in them, and would fail on a node that does not see the folder yet.
const script = `#!/bin/sh
# Arguments: the tandem program, the job's folder, and the seconds to wait for them to appear.
left=$3
until [ -x "$1" ] && ls "$2" > /dev/null 2>&1 && [ -r "$2/` + descriptionFile + `" ]; do
    [ "$left" -gt 0 ] || exit 1
    left=$((left - 1))
    sleep 1
done
exec "$1" ` + StepCommand + ` "$2/` + descriptionFile + `" >> "$2/` + outputFile + `" 2>&1
`

// wholeNode is the memory of a job that is to have all of its node's.
const wholeNode = math.MaxInt64

var (
	// passing matches the refusals of sbatch that go away by themselves.
	passing = regexp.MustCompile(`(?i)timed out|unable to contact|temporarily|try again|MaxSubmit|deadline exceeded|signal: killed`)
	tooMuch = regexp.MustCompile(`(?i)memory specification|node configuration is not available|MaxMem`)
	jobID   = regexp.MustCompile(`(?m)^\d+`)
)

// submit hands the job to Slurm. Its name is on the disk first.
func (j *job) submit(ctx context.Context) error {
	if err := os.MkdirAll(j.Job(), 0o777); err != nil {
		return err
	} else if err := os.WriteFile(j.path(scriptFile), []byte(script), 0o666); err != nil {
		return err
	} else if err := store.WriteJSON(j.path(descriptionFile), j.described); err != nil {
		return err
	}
	os.Remove(j.path(idFile))
	for pause := j.settings.Poll; ; pause = min(2*pause, time.Minute) {
		output, err := command(ctx, "sbatch", j.arguments()...)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
			id := jobID.FindString(output)
			_ = os.WriteFile(j.path(idFile), []byte(id), 0o666) // the name is enough to find it
			j.monitor.Log.Debug("submitted", "job", id, "name", j.described.Name)
			return nil
		case j.estimated && j.request.Memory != wholeNode && tooMuch.MatchString(err.Error()):
			j.request.Memory = wholeNode
			continue
		case !passing.MatchString(err.Error()):
			return fmt.Errorf("the job was refused; see [executor] in the config: %w", err)
		case pause == j.settings.Poll:
			j.monitor.Log.Warn("Slurm does not take the job now; trying again", "cause", err)
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
		// A request can arrive although its answer does not.
		if jobs, _ := squeue(ctx, []string{j.described.Name}); live(jobs[j.described.Name]) != nil || j.outcome() != nil {
			return nil
		}
	}
}

func (j *job) arguments() []string {
	r := j.request
	// If a job is submitted twice after all, singleton has the second wait, and find the work done.
	args := []string{"--parsable", "--job-name=" + j.described.Name, "--comment=" + comment(j.step), "--dependency=singleton", "--requeue",
		"--chdir=/", "--output=/dev/null", "--error=/dev/null", "--nodes=1", "--ntasks=1", "--cpus-per-task=" + strconv.Itoa(r.Cores)}
	given := func(prefixes ...string) bool {
		return slices.ContainsFunc(r.Options, func(option string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(option, prefix) })
		})
	}
	switch {
	case j.estimated && given("--mem-per-"):
	case r.Memory == wholeNode:
		args = append(args, "--mem=0")
	default:
		args = append(args, fmt.Sprintf("--mem=%dM", (r.Memory-1)>>20+1))
	}
	if r.GPUs != "0" && !given("--gpus", "--gres=") {
		args = append(args, "--gres=gpu:"+r.GPUs)
	}
	for _, option := range [][2]string{{"--time=", r.Time}, {"--partition=", r.Partition}, {"--account=", r.Account}} {
		if option[1] != "" {
			args = append(args, option[0]+option[1])
		}
	}
	wait := strconv.Itoa(int(math.Ceil(j.settings.Latency.Seconds())))
	return slices.Concat(args, r.Options, []string{j.path(scriptFile), j.described.Program, j.Job(), wait})
}

// comment makes a step's name plain, since a site's scripts and sacct's tables handle it too.
func comment(name string) string {
	const longest = 200
	plain := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" []=,.:+-", r) {
			return r
		}
		return '_'
	}, name)
	return strings.ToValidUTF8(plain[:min(len(plain), longest)], "")
}
