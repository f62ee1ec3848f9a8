/* The verdict's sentences on what keeps several threads from making a program faster. */
#include "analyzer/quoted_name.h"
#include "analyzer/summary/summary.h"

static double percent_of_cpu(const struct tl_cpu_use *use, double seconds)
{
	return use->cpu > 0 && seconds <= use->cpu * 1.01 ? TL_MIN(100 * seconds / use->cpu, 100.0)
							  : NAN;
}

static bool is_of_openmp(const char *function)
{
	return function && (strstr(function, "kmp_") || tl_starts_with(function, "gomp_"));
}

/* Gives its percentage. */
static double say_spinning(struct tl_text *text, const struct tl_survey *survey)
{
	const struct tl_place_share *spinner = &survey->places.spinner;
	double percent = percent_of_cpu(&survey->use, survey->use.spin);
	if (isnan(percent))
		percent = survey->places.spinning_percent;
	if (percent < TL_NOTABLE)
		return percent;
	bool is_most = spinner->percent > percent / 2,
	     is_openmp = spinner->percent > percent / 4 && is_of_openmp(spinner->name);
	tl_text_format(text, " %.0f%% of its CPU time is spent spinning at %slocks or barriers",
		       percent, is_openmp && is_most ? "OpenMP's " : "");
	if (is_openmp)
		tl_add_quoted_name(text, is_most ? ", mostly in " : ", partly in OpenMP's ",
				   spinner->name);
	tl_text_add(text, ", which does no work.");
	return percent;
}

static void say_serial(struct tl_text *text, const struct tl_survey *survey)
{
	const struct tl_serial *serial = &survey->serial;
	int64_t cpus = tl_trace_number(survey->trace, "cpu.count", 0);
	tl_text_format(text, " %s: for %.2f s only one CPU",
		       serial->most_cpus > 0 ? "It has a serial phase"
					     : "Its threads take turns, or are confined",
		       serial->seconds);
	if (cpus > 1)
		tl_text_format(text, " of %lld", (long long)cpus);
	tl_text_format(text, " is at work%s", survey->use.lacks_kernel ? " in user mode" : "");
	if (serial->most_cpus > 0) {
		tl_text_format(text,
			       ", against up to %.0f otherwise. The longest stretch is from %.2f "
			       "to %.2f s",
			       cpus ? TL_MIN(serial->most_cpus, (double)cpus) : serial->most_cpus,
			       serial->from, serial->to);
		if (serial->function)
			tl_add_quoted_name(text, ", mostly in ", serial->function);
	}
	tl_text_add(text, ".");
}

const char *tl_say_threading(struct tl_text *text, const struct tl_survey *survey)
{
	double spinning = say_spinning(text, survey),
	       overhead = percent_of_cpu(&survey->use, survey->use.overhead);
	if (overhead >= TL_NOTABLE)
		tl_text_format(text,
			       " %.0f%% of its CPU time is the threading runtime's overhead, as "
			       "when the pieces of work are too small.",
			       overhead);
	/* The waits tell better why threads have no CPU. */
	bool is_serial = survey->serial.seconds > 0 && !survey->waits.is_starved;
	if (is_serial)
		say_serial(text, survey);
	if (spinning >= TL_LARGE)
		return "spinning";
	if (overhead >= TL_LARGE)
		return "overhead";
	return is_serial && survey->serial.seconds * 100 >= TL_LARGE * survey->use.elapsed
		       ? "serial"
		       : NULL;
}

static bool is_cause(const struct tl_survey *survey, const char *cause)
{
	return survey->verdict.cause && strcmp(survey->verdict.cause, cause) == 0;
}

const char *tl_threading_advice(const struct tl_survey *survey)
{
	if (is_cause(survey, "spinning") && is_of_openmp(survey->places.spinner.name))
		return "Spread the work more evenly, synchronize less often or use fewer threads. "
		       "With `OMP_WAIT_POLICY=passive`, threads sleep while they wait, which frees "
		       "their CPUs.";
	if (is_cause(survey, "overhead"))
		return "Give the threads larger pieces of work.";
	if (is_cause(survey, "serial") && survey->serial.most_cpus > 0)
		return "More CPUs will not shorten that phase; make it parallel, or cheaper.";
	if (is_cause(survey, "lock") && survey->waits.is_contended)
		return "Hold that lock for less time, or split what it protects.";
	return NULL;
}
