package scheduler

import "slices"

// Limits is what the steps of a run share.
type Limits struct {
	Threads     int
	Memory      int64    // in bytes; 0 for no limit
	GPUs        []string // the names of the devices
	StepsPerGPU int
	Jobs        int // on a cluster
}

// lane is what a job mostly waits for.
type lane int

const (
	onCores lane = iota
	onGPUs
	onCluster
	lanes
)

// verdict is the answer to a job that wants to start.
type verdict int

const (
	admitted verdict = iota
	noRoom           // in its lane
	noMemory         // for any job on this machine
)

// pool hands out cores, memory, GPUs and places on the cluster.
type pool struct {
	Limits
	local, remote []*job
}

// acquire gives a job what it needs, if that is free. A job that is larger than the machine runs alone.
func (p *pool) acquire(j *job) verdict {
	j.limit, j.gpus, j.crowded, j.crowdedGPU = p.Threads, nil, false, false
	if most := j.step().Resources.Threads; most > 0 {
		j.limit = min(most, p.Threads)
	}
	j.shares, j.share = make(chan int, 1), 0
	if j.lane == onCluster {
		if len(p.remote) >= p.Jobs {
			return noRoom
		}
		j.shares <- j.limit
		p.remote = append(p.remote, j)
		return admitted
	}
	if j.claim = claim(j.limit, p.Threads); j.lane == onGPUs {
		if j.claim, j.gpus = 1, p.pick(j); j.gpus == nil {
			return noRoom
		} else if j.step().Resources.Threads == 0 {
			j.limit = 1
		}
	}
	cores, memory, alone := j.claim, j.memory, j.alone
	for _, other := range p.local {
		cores, memory, alone = cores+other.claim, memory+other.memory, alone || other.alone
	}
	if len(p.local) > 0 && (alone || p.Memory > 0 && memory > p.Memory) {
		return noMemory
	} else if cores > p.Threads {
		return noRoom
	}
	p.local = append(p.local, j)
	for _, other := range p.local {
		other.crowded = other.crowded || len(p.local) > 1
		if other != j && slices.ContainsFunc(other.gpus, func(gpu string) bool { return slices.Contains(j.gpus, gpu) }) {
			other.crowdedGPU, j.crowdedGPU = true, true
		}
	}
	return admitted
}

// places returns how many of a GPU's places a job takes.
func (p *pool) places(j *job) int {
	if j.aloneOnGPU {
		return p.StepsPerGPU
	}
	return 1
}

// pick returns the least used GPUs, as many as a job asks for or all if there are fewer. It returns nil if one of them has no room.
func (p *pool) pick(j *job) []string {
	load := map[string]int{}
	for _, other := range p.local {
		for _, gpu := range other.gpus {
			load[gpu] += p.places(other)
		}
	}
	gpus := slices.Clone(p.GPUs)
	slices.SortStableFunc(gpus, func(a, b string) int { return load[a] - load[b] })
	if gpus = gpus[:min(j.step().Resources.GPUs, len(gpus))]; load[gpus[len(gpus)-1]]+p.places(j) > p.StepsPerGPU {
		return nil
	}
	return gpus
}

func (p *pool) release(j *job) {
	is := func(other *job) bool { return other == j }
	p.local, p.remote = slices.DeleteFunc(p.local, is), slices.DeleteFunc(p.remote, is)
}

// reshare divides the cores among the jobs on this machine.
func (p *pool) reshare() {
	limits := make([]int, len(p.local))
	for i, j := range p.local {
		limits[i] = j.limit
	}
	for i, share := range divide(p.Threads, limits) {
		if j := p.local[i]; j.share != share {
			select {
			case <-j.shares: // it has not seen the last one
			default:
			}
			j.share = share
			j.shares <- share
		}
	}
}
