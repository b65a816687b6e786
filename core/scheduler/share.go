package scheduler

// widestClaim keeps a large machine from holding one model in memory for each of its cores.
const widestClaim = 4

// claim returns the cores that a step which can use limit of them needs in order to start.
// Steps side by side use cores better than one wide step, so two always fit.
func claim(limit, cores int) int { return min(limit, widestClaim, max(1, cores/2)) }

// divide shares out cores as evenly as the steps' limits allow. Earlier steps get the odd ones.
func divide(cores int, limits []int) []int {
	shares := make([]int, len(limits))
	for given := true; given; {
		given = false
		for i, limit := range limits {
			if cores > 0 && shares[i] < limit {
				shares[i]++
				cores, given = cores-1, true
			}
		}
	}
	return shares
}
