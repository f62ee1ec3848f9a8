/* Tests of whether two measurements differ. Each gives the chance of so large a difference, in
 * either direction, if there were none. */
#pragma once

/* The chance that any row at all is wrongly called significant is kept below about this. */
#define TL_FALSE_ALARMS 0.01

struct tl_sampled_cost {
	double cost;
	double each; /* what one sample stands for; above 0 */
};

double tl_chance_of_costs(struct tl_sampled_cost a, struct tl_sampled_cost b);

struct tl_sampled_share {
	double share;	/* from 0 to 1 */
	double samples; /* that it is a share of */
};
double tl_chance_of_shares(struct tl_sampled_share a, struct tl_sampled_share b);

struct tl_estimate {
	double value, deviation; /* the deviation is above 0 */
	double runs;		 /* that it was worked out from; at least 2 */
};

double tl_chance_of_estimates(struct tl_estimate a, struct tl_estimate b);
