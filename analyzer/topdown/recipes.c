#include "analyzer/topdown/recipes.h"

#include <stddef.h>

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): a long formula takes several lines */
/* clang-format off */
const char *const tl_common_formulas[] = {
	"cpi = cycles / instructions",
	"fetch_bandwidth = frontend_bound - fetch_latency",
	"machine_clears = bad_speculation - branch_mispredicts",
	"core_bound = backend_bound - memory_bound",
	"light_operations = retiring - heavy_operations",
	"nothing_retired = retiring <= 0",
	"nothing_but_retiring = retiring > 0.995 & retiring < 1.05",
	"too_many_slots = retiring + bad_speculation + frontend_bound + backend_bound > 1.15",
	NULL,
};

const char *const tl_contradictions[][2] = {
	{ "never_issued", "micro-ops retired that were never issued (UOPS_ISSUED.ANY is too low)" },
	{ "nothing_but_retiring", "every slot would be retiring, which empty counters cause" },
	{ "nothing_retired", "nothing retired although the clock ran" },
	{ "too_few_slots", "the shares explain only a small part of the slots" },
	{ "too_many_slots", "the shares add up to far more than 100%" },
	{ NULL },
};

const char *const tl_caveats[][2] = {
	{ "rest_unseen", "These shares leave slots unexplained: the sibling hyperthread took them, or "
			 "the CPU model is wrong." },
	{ "sibling_unseen", "A busy sibling hyperthread would skew these shares; the events "
			    "that show it were not recorded." },
	{ NULL },
};

/* What Intel's big cores from Skylake on have in common below level 1. */
static const char *const stall_cycles[] = {
	"branch_mispredicts = bad_speculation * br_misp_retired.all_branches"
	" / (br_misp_retired.all_branches + machine_clears.count)",
	"memory_bound = backend_bound * (cycle_activity.stalls_mem_any + exe_activity.bound_on_stores)"
	" / (cycle_activity.stalls_total + exe_activity.1_ports_util"
	" + retiring * exe_activity.2_ports_util + exe_activity.bound_on_stores)",
	"l1d_stalls = first(memory_activity.stalls_l1d_miss, cycle_activity.stalls_l1d_miss)",
	"l2_stalls = first(memory_activity.stalls_l2_miss, cycle_activity.stalls_l2_miss)",
	"l3_stalls = first(memory_activity.stalls_l3_miss, cycle_activity.stalls_l3_miss)",
	"l1_bound = max(first(exe_activity.bound_on_loads, cycle_activity.stalls_mem_any)"
	" - l1d_stalls, 0) / cycles",
	"l2_bound = (l1d_stalls - l2_stalls) / cycles",
	"l3_bound = (l2_stalls - l3_stalls) / cycles",
	"dram_bound = l3_stalls / cycles",
	"store_bound = exe_activity.bound_on_stores / cycles",
	NULL,
};

/* A name that is defined again gives a second way, used where the first lacks its events. */
static const char *const four_wide_formulas[] = {
	"core_clocks = cycles if smt_off else first(cpu_clk_unhalted.thread_any / 2, cycles / 2"
	" * (1 + cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk), cycles)",
	"sibling_unseen = smt_off == 0 & has(cpu_clk_unhalted.thread_any) == 0"
	" & has(cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk) == 0",
	"all_slots = 4 * core_clocks",
	"recovery = first(int_misc.recovery_cycles, int_misc.recovery_cycles_any) if smt_off"
	" else first(int_misc.recovery_cycles_any / 2, int_misc.recovery_cycles)",
	"retiring = uops_retired.retire_slots / all_slots",
	"frontend_bound = idq_uops_not_delivered.core / all_slots",
	"bad_speculation = (uops_issued.any - uops_retired.retire_slots + 4 * recovery) / all_slots",
	"backend_bound = 1 - retiring - frontend_bound - bad_speculation",
	"never_issued = uops_issued.any < uops_retired.retire_slots / 2",
	"fetch_latency = 4 * min(cycles, idq_uops_not_delivered.cycles_0_uops_deliv.core) / all_slots",
	"heavy_operations = (uops_retired.retire_slots + uops_retired.macro_fused - instructions)"
	" / all_slots",
	"heavy_operations = retiring * idq.ms_uops / uops_issued.any",

	/* Sandy Bridge to Broadwell */
	"load_stalls = min(cycles, first(cycle_activity.stalls_ldm_pending,"
	" cycle_activity.stalls_mem_any, cycle_activity.stalls_l1d_pending))",
	"all_stalls = min(cycles, first(cycle_activity.cycles_no_execute,"
	" cycle_activity.stalls_total, cycle_activity.cycles_no_dispatch))",
	"few_uops = uops_dispatched.thread:c1"
	" - (uops_dispatched.thread:c3 if cpi < 1 / 1.8 else uops_dispatched.thread:c2)",
	"l1d_stalls = cycle_activity.stalls_l1d_pending",
	"l2_stalls = cycle_activity.stalls_l2_pending",
	"few_uops = first("
	"uops_executed.cycles_ge_1_uop_exec - (uops_executed.cycles_ge_3_uops_exec if cpi < 1 / 1.8"
	" else uops_executed.cycles_ge_2_uops_exec), "
	"(uops_executed.core:c1 - (uops_executed.core:c3 if cpi < 1 / 1.8 else uops_executed.core:c2))"
	" / (1 if smt_off else 2))",
	"memory_bound = backend_bound * (load_stalls + resource_stalls.sb)"
	" / (all_stalls + few_uops + resource_stalls.sb"
	" - (rs_events.empty_cycles if first(fetch_latency, frontend_bound) > 0.1 else 0))",
	"l3_hits = first(mem_load_uops_retired.l3_hit, mem_load_uops_retired.llc_hit)",
	"l3_misses = first(mem_load_uops_retired.l3_miss, mem_load_uops_retired.llc_miss)",
	"l3_stalls = l2_stalls * 7 * l3_misses / (l3_hits + 7 * l3_misses)",
	"l1_bound = max(min(cycles, cycle_activity.stalls_ldm_pending) - l1d_stalls, 0) / cycles",
	"store_bound = resource_stalls.sb / cycles",
	NULL,
};

static const char *const alias_formulas[] = {
	"retiring = topdown_slots_retired / topdown_total_slots",
	"frontend_bound = topdown_fetch_bubbles / topdown_total_slots",
	"bad_speculation = (topdown_slots_issued - topdown_slots_retired + topdown_recovery_bubbles)"
	" / topdown_total_slots",
	"backend_bound = 1 - retiring - frontend_bound - bad_speculation",
	"never_issued = topdown_slots_issued < topdown_slots_retired / 2",
	NULL,
};

static const char *const metrics_formulas[] = {
	"all_slots = topdown_retiring + topdown_bad_spec + topdown_fe_bound + topdown_be_bound",
	"too_few_slots = all_slots < 0.7 * slots",
"retiring = topdown_retiring / all_slots",
	"bad_speculation = topdown_bad_spec / all_slots",
	"frontend_bound = topdown_fe_bound / all_slots",
	"backend_bound = topdown_be_bound / all_slots",
	"fetch_latency = topdown_fetch_lat / all_slots",
	"fetch_latency = (width * idq_bubbles.cycles_0_uops_deliv.core - int_misc.uop_dropping) / slots",
	"branch_mispredicts = topdown_br_mispredict / all_slots",
	"memory_bound = topdown_mem_bound / all_slots",
	"heavy_operations = topdown_heavy_ops / all_slots",
	NULL,
};

static const char *const slots_formulas[] = {
	"dropped = first(int_misc.uop_dropping, 0)",
	"retiring = uops_retired.slots / slots",
	"frontend_bound = (idq_bubbles.core - dropped) / slots",
	"backend_bound = topdown.backend_bound_slots / slots",
	"bad_speculation = 1 - retiring - frontend_bound - backend_bound",
	"fetch_latency = (width * idq_bubbles.cycles_0_uops_deliv.core - dropped) / slots",
	"branch_mispredicts = topdown.br_mispredict_slots / slots",
	"memory_bound = topdown.memory_bound_slots / slots",
	"heavy_operations = uops_retired.heavy / slots",
	NULL,
};

static const char *const atom_formulas[] = {
	"all_slots = width * cycles",
	"retiring = topdown_retiring.all / all_slots",
	"frontend_bound = topdown_fe_bound.all / all_slots",
	"backend_bound = topdown_be_bound.all / all_slots",
	"bad_speculation = 1 - retiring - frontend_bound - backend_bound",
	NULL,
};

static const char *const atom_level_2[] = {
	"fetch_latency = topdown_fe_bound.frontend_latency / (width * cycles)",
	"branch_mispredicts = topdown_bad_speculation.mispredict / (width * cycles)",
	"memory_bound = min(backend_bound, ld_head.any_at_ret / cycles"
	" + topdown_be_bound.mem_scheduler / (width * cycles)"
	" * d_ratio(mem_scheduler_block.st_buf, mem_scheduler_block.all))",
	"heavy_operations = uops_retired.ms / (width * cycles)",
	"l1_bound = ld_head.l1_bound_at_ret / cycles",
	"l2_bound = mem_bound_stalls.load_l2_hit / cycles",
	"l3_bound = mem_bound_stalls.load_llc_hit / cycles",
	"dram_bound = mem_bound_stalls.load_dram_hit / cycles",
	NULL,
};

static const char *const zen_formulas[] = {
	"all_slots = width * ls_not_halted_cyc",
	"retiring = ex_ret_ops / all_slots",
	"frontend_bound = de_no_dispatch_per_slot.no_ops_from_frontend / all_slots",
	"bad_speculation = (de_src_op_disp.all - ex_ret_ops) / all_slots",
	"backend_bound = de_no_dispatch_per_slot.backend_stalls / all_slots",
	"smt_contention = de_no_dispatch_per_slot.smt_contention / all_slots",
	"explained = retiring + bad_speculation + frontend_bound + backend_bound",
	"too_few_slots = first(explained + smt_contention < 0.7, explained < 0.4)",
	"rest_unseen = explained + first(smt_contention, 0) < 0.9",
	"never_issued = de_src_op_disp.all < ex_ret_ops / 2",
	NULL,
};

static const char *const neoverse_formulas[] = {
	"all_slots = width * cpu_cycles",
	"working = 1 - (stall_slot - first(excess, 0)) / all_slots",
	"retiring = working * op_retired / op_spec",
	"bad_speculation = working * (1 - op_retired / op_spec)",
	"frontend_bound = (stall_slot_frontend - first(excess, 0)) / all_slots",
	"backend_bound = stall_slot_backend / all_slots",
	"too_few_slots = working + frontend_bound + backend_bound < 0.7",
	NULL,
};

/* Before r0p3, the N2 counts one stalled slot too many in each cycle. */
static const char *const n2_erratum[] = { "excess = cpu_cycles", NULL };

#define METRICS_EVENTS "topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound"
#define NEOVERSE_EVENTS "cpu_cycles,op_retired,op_spec,stall_slot,stall_slot_frontend,stall_slot_backend"

static const struct tl_recipe four_wide = { "sandybridge to cascadelake",
	"cycles,uops_retired.retire_slots,uops_issued.any,idq_uops_not_delivered.core,"
	"int_misc.recovery_cycles", { four_wide_formulas, stall_cycles }, true };
static const struct tl_recipe aliases = { "sandybridge to cascadelake",
	"topdown-total-slots,topdown-slots-retired,topdown-slots-issued,topdown-fetch-bubbles,"
	"topdown-recovery-bubbles", { alias_formulas }, true };
static const struct tl_recipe metrics = { "icelake or later",
	"{slots," METRICS_EVENTS "}", { metrics_formulas, stall_cycles }, true };
static const struct tl_recipe slots = { "icelake or later",
	"topdown.slots_p,uops_retired.slots,idq_uops_not_delivered.core,topdown.backend_bound_slots",
	{ slots_formulas, stall_cycles }, true };
static const struct tl_recipe atom_metrics = { "an E-core",
	METRICS_EVENTS, { metrics_formulas, atom_level_2 }, false };
static const struct tl_recipe atom = { "gracemont, crestmont or skymont",
	"cycles,topdown_retiring.all,topdown_fe_bound.all,topdown_be_bound.all",
	{ atom_formulas, atom_level_2 }, false };
static const struct tl_recipe zen = { "zen4 or zen5",
	"ls_not_halted_cyc,ex_ret_ops,de_src_op_disp.all,de_no_dispatch_per_slot.no_ops_from_frontend,"
	"de_no_dispatch_per_slot.backend_stalls", { zen_formulas }, false };
static const struct tl_recipe neoverse = { "neoverse-n2, neoverse-v1 or neoverse-v2",
	NEOVERSE_EVENTS, { neoverse_formulas }, false };
static const struct tl_recipe early_n2 = { "neoverse-n2",
	NEOVERSE_EVENTS, { n2_erratum, neoverse_formulas }, false };

const struct tl_recipe *const tl_all_recipes[] = {
	&metrics, &four_wide, &aliases, &slots, &atom, &zen, &neoverse, NULL,
};

#define INTEL "GenuineIntel", 6
#define ALDER_LAKE "151,154,183,186,191"
#define METEOR_LAKE "170,172,181"
#define ARROW_LAKE "189,197,198"

const struct tl_cpu tl_cpus[] = {
	{ "sandybridge",    INTEL, "42,45",           "sandybridge", TL_CORE_ANY, 4, { &four_wide, &aliases } },
	{ "ivybridge",      INTEL, "58,62",           "ivybridge",   TL_CORE_ANY, 4, { &four_wide, &aliases } },
	{ "haswell",        INTEL, "60,63,69,70",     "haswell",     TL_CORE_ANY, 4, { &four_wide, &aliases } },
	{ "broadwell",      INTEL, "61,71,79,86",     "broadwell",   TL_CORE_ANY, 4, { &four_wide, &aliases } },
	{ "skylake",        INTEL, "78,85,94,102,142,158,165,166", "skylake", TL_CORE_ANY, 4, { &four_wide, &aliases } },
	{ "cascadelake",    INTEL, "",                "cascadelake", TL_CORE_ANY, 4, { &four_wide, &aliases } },
	{ "icelake",        INTEL, "106,108,125,126,140,141,157,167", "icelake", TL_CORE_ANY, 5, { &metrics, &slots } },
	{ "sapphirerapids", INTEL, "143,207",         "sapphire",    TL_CORE_ANY, 6, { &metrics, &slots } },
	{ "graniterapids",  INTEL, "173,174",         "granite",     TL_CORE_ANY, 6, { &metrics, &slots } },
	{ "alderlake",      INTEL, ALDER_LAKE,        "alderlake",   TL_CORE_P,   6, { &metrics, &slots } },
	{ "alderlake",      INTEL, ALDER_LAKE,        "alderlake",   TL_CORE_E,   5, { &atom, &atom_metrics } },
	{ "meteorlake",     INTEL, METEOR_LAKE,       "meteorlake",  TL_CORE_P,   6, { &metrics, &slots } },
	{ "meteorlake",     INTEL, METEOR_LAKE,       "meteorlake",  TL_CORE_E,   6, { &atom, &atom_metrics } },
	{ "arrowlake",      INTEL, ARROW_LAKE,        "lunarlake",   TL_CORE_P,   8, { &metrics, &slots } },
	{ "arrowlake",      INTEL, ARROW_LAKE,        "lunarlake",   TL_CORE_E,   8, { &atom, &atom_metrics } },
	{ "gracemont",      INTEL, "190",             "gracemont",   TL_CORE_ANY, 5, { &atom, &atom_metrics } },
	{ "crestmont",      INTEL, "175,182",         "crestmont",   TL_CORE_ANY, 6, { &atom, &atom_metrics } },
	{ "skymont",        INTEL, "",                "skymont",     TL_CORE_ANY, 8, { &atom, &atom_metrics } },
	{ "zen4",           "AuthenticAMD", 25, "16-31,96-127,160-175", NULL, TL_CORE_ANY, 6, { &zen } },
	{ "zen5",           "AuthenticAMD", 26, "0-79,96-127",          NULL, TL_CORE_ANY, 8, { &zen } },
	{ "neoverse-n2",      "Arm", 0xd49, "0-2",   NULL, TL_CORE_ANY, 5, { &early_n2 } },
	{ "neoverse-n2-r0p3", "Arm", 0xd49, "3-255", NULL, TL_CORE_ANY, 5, { &neoverse } },
	{ "neoverse-v1",      "Arm", 0xd40, "0-255", NULL, TL_CORE_ANY, 8, { &neoverse } },
	{ "neoverse-v2",      "Arm", 0xd4f, "0-255", NULL, TL_CORE_ANY, 8, { &neoverse } },
	{ NULL },
};

const struct tl_node tl_nodes[] = {
	{ "retiring", NULL, "Retiring",
	  "Most slots do useful work. To go faster, execute fewer instructions or vectorise them." },
	{ "light_operations", "retiring", "Light operations",
	  "Most slots retire simple instructions. To go faster, execute fewer or vectorise them." },
	{ "heavy_operations", "retiring", "Heavy operations",
	  "Instructions of several micro-ops fill the slots. Look for denormals, string "
	  "instructions and gathers." },
	{ "bad_speculation", NULL, "Bad speculation",
	  "Work is thrown away after wrong guesses. Look for branches that depend on the data." },
	{ "branch_mispredicts", "bad_speculation", "Branch mispredicts",
	  "Branches are hard to predict. Sort the data, or use branch-free code." },
	{ "machine_clears", "bad_speculation", "Machine clears",
	  "The pipeline is flushed, as by false sharing or self-modifying code. Try "
	  "`tracelite memory --contention`." },
	{ "frontend_bound", NULL, "Frontend bound",
	  "The core waits for instructions. Shrink or reorder the hot code, as profile-guided "
	  "optimisation does." },
	{ "fetch_latency", "frontend_bound", "Fetch latency",
	  "Instruction fetch misses its caches or TLB. Try profile-guided optimisation, and huge "
	  "pages for the code." },
	{ "fetch_bandwidth", "frontend_bound", "Fetch bandwidth",
	  "Decoding cannot keep up. Keep hot loops small, with few taken branches." },
	{ "backend_bound", NULL, "Backend bound",
	  "The core waits for data or for execution units. Level 2 events or `tracelite memory` "
	  "tell which." },
	{ "memory_bound", "backend_bound", "Memory bound",
	  "The core waits for data. `tracelite memory` shows for which; improve its locality." },
	{ "l1_bound", "memory_bound", "L1 bound",
	  "Loads stall without missing L1. Look for TLB misses, locks and blocked store forwarding.", true },
	{ "l2_bound", "memory_bound", "L2 bound",
	  "The working set outgrows L1. Work on smaller blocks.", true },
	{ "l3_bound", "memory_bound", "L3 bound",
	  "The working set outgrows L2, or cores contend for lines. Work on smaller blocks, and try "
	  "`tracelite memory --contention`.", true },
	{ "dram_bound", "memory_bound", "DRAM bound",
	  "Loads go to main memory. Make the data smaller, read it in order, and check its NUMA "
	  "placement.", true },
	{ "store_bound", "memory_bound", "Store bound",
	  "Stores fill their buffer. Look for false sharing and scattered writes.", true },
	{ "core_bound", "backend_bound", "Core bound",
	  "Execution units or chains of dependent instructions are the limit. Look for divisions, "
	  "and vectorise." },
	{ "smt_contention", NULL, "SMT contention",
	  "The sibling hyperthread takes the slots. Run one thread per core to see this one alone." },
	{ NULL },
};
/* clang-format on */
/* NOLINTEND(bugprone-suspicious-missing-comma) */
