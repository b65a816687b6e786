package experiment

import (
	"cmp"
	"context"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandem-mt/tandem/core/config"
	"github.com/tandem-mt/tandem/core/launcher"
	"github.com/tandem-mt/tandem/core/machine"
	"github.com/tandem-mt/tandem/core/plan"
	"github.com/tandem-mt/tandem/core/protocol"
	"github.com/tandem-mt/tandem/core/provenance"
	"github.com/tandem-mt/tandem/core/scheduler"
	"github.com/tandem-mt/tandem/core/slurm"
	"github.com/tandem-mt/tandem/core/worker"
)

// jobCores is what a job asks for, unless the config says, or --threads or the step's own limit is lower.
const jobCores = 4

// route carries out a task of a launched plugin. It travels in the context of a step, so that the plan
// need not know where steps run.
type route func(ctx context.Context, plugin *launcher.Plugin, task protocol.Task, monitor protocol.Monitor) error

type routeKey struct{}

// routed is a plugin that is only asked to run a task.
type routed struct {
	protocol.Service
	plugin *launcher.Plugin
	route  route
}

func (r routed) Run(ctx context.Context, task protocol.Task, monitor protocol.Monitor) error {
	return r.route(ctx, r.plugin, task, monitor)
}

// Launched returns a plugin whose instances are child processes, or jobs on a cluster.
func Launched(plugin *launcher.Plugin) plan.Plugin {
	return plan.Plugin{Name: plugin.Name, Identity: plugin.Identity, Program: plugin.Program, Start: func(ctx context.Context) (protocol.Service, func(), error) {
		if via, ok := ctx.Value(routeKey{}).(route); ok {
			return routed{plugin: plugin, route: via}, func() {}, nil
		}
		process, err := plugin.Start(ctx)
		if err != nil {
			return nil, nil, err
		}
		return process, process.Close, nil
	}}
}

// stepKinds lists the names that [executor.steps] can have tables for.
func stepKinds(p *plan.Plan) []string {
	kinds := map[string]bool{plan.Train: true, plan.Translate: true, plan.Scoring: true, string(protocol.Noise): true, string(protocol.Filter): true, plan.GPU: true}
	for _, step := range p.Steps {
		for _, kind := range step.Kinds() {
			kinds[kind] = true
		}
	}
	return slices.Sorted(maps.Keys(kinds))
}

// remote reports whether a step goes to the cluster. The built-in metrics take less time than a job takes to start.
func (r *run) remote(step *plan.Step) bool {
	if r.config.Executor.Kind != config.Slurm || step.OnHost() {
		return false
	} else if local := r.config.Executor.Request(step.Kinds()).Local; local != nil {
		return !*local
	}
	return step.Class() != plan.Scoring || step.Plugin() != r.Builtin.Identity
}

// gpuSite says where the steps that ask for a GPU run.
func gpuSite(executor config.Executor) launcher.Site {
	switch local := executor.Request([]string{plan.GPU}).Local; {
	case executor.Kind != config.Slurm || local != nil && *local:
		return launcher.ThisMachine
	case executor.Describes(plan.GPU):
		return launcher.ClusterWithGPUs
	}
	return launcher.Cluster
}

// openCluster readies the cluster if a step is to go there, with Tandem's own programs that its jobs need.
func (r *run) openCluster(ctx context.Context, state *plan.State) (err error) {
	needed := map[string]bool{} // by identity
	for _, step := range r.plan.Steps {
		if state.Result(step) == nil && r.remote(step) {
			needed[step.Plugin()] = true
		}
	}
	if len(needed) == 0 {
		return nil
	} else if r.cluster, err = slurm.Open(ctx, r.store, r.entry, r.config.Executor, r.Builtin.Program, r.Builtin.Identity); err != nil {
		return err
	}
	if r.cuda != nil && needed[r.cuda.Identity] {
		return r.cluster.Copy(ctx, r.entry, launcher.CUDAProgram, r.cuda.Program, r.cuda.Identity)
	}
	return nil
}

// execute makes an attempt at a step, and notes what it cost.
func (r *run) execute(ctx context.Context, a *scheduler.Attempt) error {
	if a.Remote {
		err := a.Step.Run(context.WithValue(ctx, routeKey{}, r.onCluster(a)), a.Task, a.Monitor)
		if err != nil && ctx.Err() == nil {
			slurm.Forget(a.Work.Folder)
		}
		return err
	}
	cost, start := provenance.Cost{Attempts: 1, Machine: &r.Machine.Machine}, time.Now()
	// The host's own part of a step stays on one thread, whose time the system counts.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := machine.ThreadTime()
	err := a.Step.Run(context.WithValue(ctx, routeKey{}, r.here(a, &cost)), a.Task, a.Monitor)
	cost.Seconds, cost.CPUSeconds = time.Since(start).Seconds(), cost.CPUSeconds+(machine.ThreadTime()-before).Seconds()
	if a.Step.OnHost() {
		cost.PeakMemory = machine.PeakMemory(os.Getpid())
	}
	a.Work.Folder.Spend(cost)
	return err
}

func (r *run) here(a *scheduler.Attempt, cost *provenance.Cost) route {
	return func(ctx context.Context, plugin *launcher.Plugin, task protocol.Task, monitor protocol.Monitor) error {
		if done, err := slurm.Withdraw(ctx, r.store, a.Work, r.config.Executor, monitor); done || err != nil {
			cost.Attempts, cost.Machine = 0, nil
			return err
		}
		// A built-in metric takes less time than a process takes to start, unless it reads a training corpus.
		if _, large := task.Inputs[protocol.Train]; task.Kind == protocol.Metric && !large && plugin.Identity == r.Builtin.Identity && r.Builtin.Planner != nil {
			cost.PeakMemory = machine.PeakMemory(os.Getpid())
			return r.Builtin.Planner.Run(ctx, task, monitor)
		}
		w := worker.Worker{Plugin: plugin, Temp: a.Work.Folder.Temp(), MemoryKills: machine.MemoryKills}
		if a.GPUs != nil {
			w.Env = []string{machine.VisibleGPUs + "=" + strings.Join(a.GPUs, ",")}
		}
		used, err := w.Run(ctx, task, monitor)
		cost.CPUSeconds, cost.PeakMemory = used.CPUSeconds, used.PeakMemory
		return err
	}
}

func (r *run) onCluster(a *scheduler.Attempt) route {
	return func(ctx context.Context, plugin *launcher.Plugin, task protocol.Task, monitor protocol.Monitor) error {
		request, wanted := r.config.Executor.Request(a.Step.Kinds()), a.Step.Resources
		request.Cores = cmp.Or(request.Cores, min(jobCores, r.Threads))
		if wanted.Threads > 0 {
			request.Cores = min(request.Cores, wanted.Threads)
		}
		request.GPUs = cmp.Or(request.GPUs, strconv.Itoa(wanted.GPUs))
		return r.cluster.Run(ctx, slurm.Submission{Step: a.Step.Name, Work: a.Work, Plugin: plugin, Task: task, Request: request, Memory: a.Memory, Monitor: monitor})
	}
}
