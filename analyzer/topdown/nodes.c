#include "analyzer/topdown/nodes.h"

#include <string.h>

const struct tl_node tl_nodes[] = {
	{ .name = "retiring",
	  .title = "Retiring",
	  .advice = "Useful work has the largest share of the slots. To go faster, execute fewer "
		    "instructions or vectorise them." },
	{ .name = "light_operations",
	  .parent = "retiring",
	  .title = "Light operations",
	  .advice = "Most of the useful work is simple instructions. To go faster, execute fewer "
		    "or vectorise them." },
	{ .name = "heavy_operations",
	  .parent = "retiring",
	  .title = "Heavy operations",
	  .advice = "Instructions of several micro-ops fill the slots. Look for denormals, string "
		    "instructions and gathers." },
	{ .name = "bad_speculation",
	  .title = "Bad speculation",
	  .advice = "Work is thrown away after wrong guesses. Look for branches that depend on the "
		    "data." },
	{ .name = "branch_mispredicts",
	  .parent = "bad_speculation",
	  .title = "Branch mispredicts",
	  .advice = "Branches are hard to predict. Sort the data, or use branch-free code." },
	{ .name = "machine_clears",
	  .parent = "bad_speculation",
	  .title = "Machine clears",
	  .advice = "The pipeline is flushed, as by false sharing or self-modifying code. Try "
		    "`tracelite memory --contention`." },
	{ .name = "frontend_bound",
	  .title = "Frontend bound",
	  .advice = "The core waits for instructions. Shrink or reorder the hot code, as "
		    "profile-guided optimisation does." },
	{ .name = "fetch_latency",
	  .parent = "frontend_bound",
	  .title = "Fetch latency",
	  .advice = "Instruction fetch misses its caches or TLB. Try profile-guided optimisation, "
		    "and huge pages for the code." },
	{ .name = "fetch_bandwidth",
	  .parent = "frontend_bound",
	  .title = "Fetch bandwidth",
	  .advice = "Decoding cannot keep up. Keep hot loops small, with few taken branches." },
	{ .name = "backend_bound",
	  .title = "Backend bound",
	  .advice = "The core waits for data or for execution units. Level 2 events or `tracelite "
		    "memory` tell which." },
	{ .name = "memory_bound",
	  .parent = "backend_bound",
	  .title = "Memory bound",
	  .advice = "The core waits for data. `tracelite memory` shows for which; improve its "
		    "locality." },
	{ .name = "l1_bound",
	  .parent = "memory_bound",
	  .title = "L1 bound",
	  .advice = "Loads stall without missing L1. Look for TLB misses, locks and blocked store "
		    "forwarding.",
	  .base = TL_OF_CYCLES },
	{ .name = "l2_bound",
	  .parent = "memory_bound",
	  .title = "L2 bound",
	  .advice = "The working set outgrows L1. Work on smaller blocks.",
	  .base = TL_OF_CYCLES },
	{ .name = "l3_bound",
	  .parent = "memory_bound",
	  .title = "L3 bound",
	  .advice = "The working set outgrows L2, or cores contend for lines. Work on smaller "
		    "blocks, and try `tracelite memory --contention`.",
	  .base = TL_OF_CYCLES },
	{ .name = "dram_bound",
	  .parent = "memory_bound",
	  .title = "DRAM bound",
	  .advice = "Loads go to main memory. Make the data smaller, read it in order, and check "
		    "its NUMA placement.",
	  .base = TL_OF_CYCLES },
	{ .name = "store_bound",
	  .parent = "memory_bound",
	  .title = "Store bound",
	  .advice = "Stores fill their buffer. Look for false sharing and scattered writes.",
	  .base = TL_OF_CYCLES },
	{ .name = "core_bound",
	  .parent = "backend_bound",
	  .title = "Core bound",
	  .advice = "Execution units or chains of dependent instructions are the limit. Look for "
		    "divisions, and vectorise." },
	{ .name = "smt_contention",
	  .title = "SMT contention",
	  .advice = "The sibling hyperthread takes the slots. Run one thread per core to see this "
		    "one alone." },
	{ 0 },
};

const struct tl_node *tl_node_named(const char *name)
{
	for (const struct tl_node *node = tl_nodes; node->name; node++)
		if (strcmp(node->name, name) == 0)
			return node;
	return NULL;
}
