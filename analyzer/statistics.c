#include "analyzer/statistics.h"

#include <math.h>

/* Beyond this, Student's distribution hardly changes. */
#define MAX_FREEDOM 200

static double surprise(double seen, double expected)
{
	return seen > 0 ? seen * log(seen / expected) : 0;
}

/*
 * If the costs are equal, the samples split between the sides as their rates do. This is the
 * likelihood-ratio test of that, which unlike a normal one holds up when the rates are far apart.
 */
double tl_chance_of_costs(struct tl_sampled_cost a, struct tl_sampled_cost b)
{
	double in_a = a.cost / a.each, all = in_a + b.cost / b.each;
	double expected_a = all * b.each / (a.each + b.each),
	       expected_b = all * a.each / (a.each + b.each);
	if (fabs(in_a - expected_a) <= 0.5)
		return 1;
	in_a -= copysign(0.5, in_a - expected_a); /* samples are whole */
	return erfc(sqrt(fmax(0, surprise(in_a, expected_a) + surprise(all - in_a, expected_b))));
}

static double surprise_of_split(double hits, double samples, double share)
{
	return surprise(hits, samples * share) + surprise(samples - hits, samples * (1 - share));
}

/* The same test for two proportions, where one side may have far more samples. */
double tl_chance_of_shares(struct tl_sampled_share a, struct tl_sampled_share b)
{
	double in_a = a.share * a.samples, hits = in_a + b.share * b.samples;
	if (hits <= 0)
		return 1;
	double pooled = hits / (a.samples + b.samples), excess = in_a - pooled * a.samples;
	if (fabs(excess) <= 0.5)
		return 1;
	in_a -= copysign(0.5, excess);
	return erfc(sqrt(fmax(0, surprise_of_split(in_a, a.samples, pooled) +
					 surprise_of_split(hits - in_a, b.samples, pooled))));
}

/* Both tails of Student's distribution, by the finite series for whole degrees of freedom. */
static double student_tails(double t, int freedom)
{
	double angle = atan(t / sqrt(freedom)), cosine = cos(angle);
	double term = freedom % 2 ? cosine : 1, sum = 0;
	for (int power = freedom % 2; power <= freedom - 2; power += 2) {
		sum += term;
		term *= cosine * cosine * (power + 1) / (power + 2);
	}
	return fmax(0, 1 - (freedom % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum));
}

/* Welch's test, between the whole degrees of freedom on either side of its own. */
double tl_chance_of_estimates(struct tl_estimate a, struct tl_estimate b)
{
	double deviation = hypot(a.deviation, b.deviation);
	double freedom = 1 / (pow(a.deviation / deviation, 4) / (a.runs - 1) +
			      pow(b.deviation / deviation, 4) / (b.runs - 1));
	double t = fabs(a.value - b.value) / deviation, whole;
	double fraction = modf(fmin(fmax(freedom, 1), MAX_FREEDOM), &whole);
	return pow(student_tails(t, (int)whole), 1 - fraction) *
	       pow(student_tails(t, (int)whole + 1), fraction);
}
