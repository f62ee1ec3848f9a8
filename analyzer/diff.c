#include "analyzer/diff.h"

#include <math.h>

#include "analyzer/ranking.h"
#include "analyzer/stable_name.h"
#include "analyzer/statistics.h"

enum {
	BEFORE,
	AFTER
};

struct pair {
	struct tl_digest key;
	int side; /* whose row names it */
	size_t row;
	double percent[2];
	bool is_on[2];
	int64_t samples[2], period[2];
	double change; /* of what is judged: the share or the period */
	bool significant;
	bool has_overlaps; /* of totals, of which it has only the largest */
	bool is_unsure;	   /* missing samples would explain it as well */
};

/* What one thread or process adds to a pair. */
struct contribution {
	struct contribution_key {
		int64_t pair, side, pid, tid;
	} key;
};

struct comparison {
	struct tl_diff_options options;
	const struct tl_hotspots *sides[2];
	bool lacks_samples[2];
	bool is_measured; /* timed waits or summed weights, which allow no test for noise */
	struct tl_names modules[2];
	TL_MAP(struct pair) pairs;
	TL_MAP(struct contribution) contributions; /* with `inclusive` */
	struct tl_text key, scratch;
};

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(name, *names) != 0)
		names++;
	return *names;
}

static bool is_key(const struct tl_column *column)
{
	static const char *const others[] = {
		"percent",	"samples", "period",	    "total_percent", "total_samples",
		"total_period", "seconds", "total_seconds", "unverified",    NULL
	};
	return !is_among(column->name, others);
}

/* Threads and processes are matched by name. */
static bool is_matched(const struct tl_column *column)
{
	return is_key(column) &&
	       !is_among(column->name, (const char *const[]){ "pid", "tid", NULL });
}

static struct tl_value shown_value(struct comparison *comparison, const struct tl_table *table,
				   size_t row, size_t column)
{
	struct tl_value value = tl_table_row(table, row)[column];
	return value.type == TL_TEXT && strcmp(table->columns.items[column].name, "function") == 0
		       ? tl_stable_name(value.bytes, &comparison->scratch)
		       : value;
}

static void add_to_key(struct comparison *comparison, int side, size_t row, size_t column)
{
	const struct tl_table *table = &comparison->sides[side]->table;
	const char *name = table->columns.items[column].name;
	struct tl_value value = shown_value(comparison, table, row, column);
	/* A module that only one side has may be the other side's under a new name. */
	if (strcmp(name, "module") == 0 &&
	    !tl_names_find(&comparison->modules[!side], value.bytes)) {
		struct tl_value function = tl_table_cell(table, row, "function");
		if (function.type == TL_TEXT &&
		    *tl_stable_name(function.bytes, &comparison->scratch).bytes != '[')
			return;
	}
	if (value.type == TL_TEXT)
		tl_text_format(&comparison->key, "%s\n",
			       strcmp(name, "file") == 0 ? tl_base_name(value.bytes) : value.bytes);
	else
		tl_text_format(&comparison->key, "%lld\n",
			       value.type == TL_NULL ? -1LL : (long long)value.integer);
}

/* Totals of different threads add up. Those of one thread may count the same samples. */
static struct tl_error *find_overlap(struct comparison *comparison, const struct pair *pair,
				     int side, size_t row, bool *overlaps)
{
	const struct tl_table *table = &comparison->sides[side]->table;
	struct contribution_key key = { .pair = tl_map_position(&comparison->pairs, pair),
					.side = side,
					.pid = tl_table_cell(table, row, "pid").integer,
					.tid = tl_table_cell(table, row, "tid").integer };
	bool added;
	if (!tl_map_intern(&comparison->contributions, &key, &added))
		return tl_error_nomem();
	*overlaps = !added;
	return NULL;
}

static struct tl_error *add_side(struct comparison *comparison, int side)
{
	bool inclusive = comparison->options.inclusive;
	const struct tl_table *table = &comparison->sides[side]->table;
	for (size_t row = 0; row < tl_table_rows(table); row++) {
		tl_text_clear(&comparison->key);
		for (size_t column = 0; column < table->columns.count; column++)
			if (is_matched(&table->columns.items[column]))
				add_to_key(comparison, side, row, column);
		struct tl_digest key =
			tl_digest_of(tl_text_string(&comparison->key), comparison->key.length);
		struct pair *pair = tl_map_intern(&comparison->pairs, &key, NULL);
		if (!pair)
			return tl_error_nomem();
		bool overlaps = false;
		if (inclusive)
			TL_TRY(find_overlap(comparison, pair, side, row, &overlaps));
		/* The largest came first. */
		if (overlaps) {
			pair->has_overlaps = true;
			continue;
		}
		if (!pair->is_on[side]) {
			pair->side = side;
			pair->row = row;
		}
		double percent =
			tl_table_cell(table, row, inclusive ? "total_percent" : "percent").real;
		int64_t samples =
			tl_table_cell(table, row, inclusive ? "total_samples" : "samples").integer;
		int64_t period =
			tl_table_cell(table, row, inclusive ? "total_period" : "period").integer;
		pair->is_on[side] |= samples || comparison->sides[side]->is_reported;
		pair->percent[side] += percent;
		pair->samples[side] += samples;
		pair->period[side] += period;
	}
	return tl_text_check(&comparison->key);
}

static double change_of(const struct pair *pair)
{
	return pair->percent[AFTER] - pair->percent[BEFORE];
}

/* In percent; infinite for what is new. */
static double growth_of(const struct pair *pair)
{
	double rise = (double)(pair->period[AFTER] - pair->period[BEFORE]);
	return rise != 0 ? 100 * rise / (double)pair->period[BEFORE] : 0;
}

static bool has_column(const struct tl_hotspots *hotspots, unsigned column)
{
	/* A report's counts are never with callees. */
	bool is_inclusive = hotspots->table.columns.count &&
			    strcmp(hotspots->table.columns.items->name, "total_percent") == 0;
	return !hotspots->is_reported || (hotspots->reported.row_columns & column && !is_inclusive);
}

bool tl_knows_costs(const struct tl_hotspots *hotspots)
{
	return has_column(hotspots, TL_REPORTED_PERIOD);
}

/* A count that was rounded down makes the test stricter. */
static int64_t samples_behind(const struct tl_hotspots *hotspots)
{
	return hotspots->is_reported ? hotspots->reported.least_samples : hotspots->samples;
}

static bool allows_test(const struct tl_hotspots *hotspots, bool absolute)
{
	return !hotspots->is_reported ||
	       (absolute ? has_column(hotspots, TL_REPORTED_SAMPLES) && hotspots->samples
			 : samples_behind(hotspots) > 0);
}

/* A table that was cut short may have left the row out. */
static bool may_be_unlisted(const struct comparison *comparison, const struct pair *pair, int side)
{
	double unlisted = comparison->sides[side]->reported.unlisted_percent;
	return !pair->is_on[side] && unlisted > 0 &&
	       (comparison->options.inclusive || pair->percent[!side] <= unlisted);
}

static double chance_of_shares(const struct comparison *comparison, const struct pair *pair)
{
	struct tl_sampled_share shares[2];
	double implied = 0;
	for (int side = BEFORE; side <= AFTER; side++) {
		shares[side] = (struct tl_sampled_share){
			.share = TL_MIN(pair->percent[side] / 100, 1),
			.samples = (double)samples_behind(comparison->sides[side])
		};
		implied += shares[side].share * shares[side].samples;
	}
	/* A share that rests on a few heavy samples is less certain than its size suggests. */
	double seen = (double)pair->samples[BEFORE] + (double)pair->samples[AFTER];
	if (has_column(comparison->sides[BEFORE], TL_REPORTED_SAMPLES) &&
	    has_column(comparison->sides[AFTER], TL_REPORTED_SAMPLES) && seen < implied) {
		shares[BEFORE].samples *= seen / implied;
		shares[AFTER].samples *= seen / implied;
	}
	return tl_chance_of_shares(shares[BEFORE], shares[AFTER]);
}

static struct tl_sampled_cost cost_of(const struct comparison *comparison, const struct pair *pair,
				      int side)
{
	const struct tl_hotspots *all = comparison->sides[side];
	double cost = (double)pair->period[side];
	return (struct tl_sampled_cost){ .cost = cost,
					 .each = cost > 0 && pair->samples[side]
							 ? cost / (double)pair->samples[side]
							 : (double)all->period /
								   (double)all->samples };
}

static void judge(const struct comparison *comparison, struct pair *pair)
{
	bool absolute = comparison->options.absolute;
	pair->change =
		absolute ? (double)(pair->period[AFTER] - pair->period[BEFORE]) : change_of(pair);
	if (comparison->is_measured) {
		/* Equal shares of different totals may differ in their last bits. */
		pair->significant = fabs(pair->change) > 1e-9;
	} else {
		double chance = absolute ? tl_chance_of_costs(cost_of(comparison, pair, BEFORE),
							      cost_of(comparison, pair, AFTER))
					 : chance_of_shares(comparison, pair);
		/* The bar rises with the number of rows, as each is another chance. */
		pair->significant = chance * comparison->pairs.count < TL_FALSE_ALARMS;
	}
	pair->is_unsure = absolute && pair->significant &&
			  comparison->lacks_samples[pair->change > 0 ? BEFORE : AFTER];
	pair->is_unsure |= pair->has_overlaps || may_be_unlisted(comparison, pair, BEFORE) ||
			   may_be_unlisted(comparison, pair, AFTER);
	pair->significant &= !pair->is_unsure;
}

static int largest_first(const void *left, const void *right, void *context)
{
	const struct pair *pairs = context;
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	double a = fabs(pairs[i].change), b = fabs(pairs[j].change);
	if (pairs[i].significant != pairs[j].significant)
		return TL_ORDER(pairs[j].significant, pairs[i].significant);
	return a != b ? TL_ORDER(b, a) : TL_ORDER(i, j);
}

static struct tl_value seconds_of(const struct comparison *comparison, const struct pair *pair,
				  int side)
{
	const struct tl_hotspots *hotspots = comparison->sides[side];
	return tl_real_if(hotspots->has_seconds && tl_knows_costs(hotspots) &&
				  !may_be_unlisted(comparison, pair, side),
			  (double)pair->period[side] / 1e9);
}

static struct tl_value count_of(const struct comparison *comparison, const struct pair *pair,
				int side, unsigned column)
{
	return tl_integer_if(has_column(comparison->sides[side], column) &&
				     !may_be_unlisted(comparison, pair, side),
			     column == TL_REPORTED_SAMPLES ? pair->samples[side]
							   : pair->period[side]);
}

static const char *verdict_on(const struct comparison *comparison, const struct pair *pair)
{
	if (pair->is_unsure)
		return "unsure";
	if (!pair->significant)
		return comparison->is_measured ? "same" : "noise";
	if (!pair->is_on[BEFORE])
		return "new";
	if (!pair->is_on[AFTER])
		return "gone";
	return pair->change > 0 ? "more" : "less";
}

static void add_columns(const struct comparison *comparison, struct tl_table *table)
{
	bool absolute = comparison->options.absolute,
	     seconds = comparison->sides[BEFORE]->has_seconds &&
		       comparison->sides[AFTER]->has_seconds,
	     periods = absolute && !seconds;
	const struct tl_column columns[] = {
		{ "before", absolute ? NULL : "Before", TL_COLUMN_PERCENT },
		{ "after", absolute ? NULL : "After", TL_COLUMN_PERCENT },
		{ "change", absolute ? NULL : "Change", TL_COLUMN_CHANGE },
		{ "before_seconds", seconds ? "Before" : NULL, TL_COLUMN_SECONDS,
		  .is_newer = true },
		{ "after_seconds", seconds ? "After" : NULL, TL_COLUMN_SECONDS, .is_newer = true },
		{ "before_period", periods ? "Before" : NULL, TL_COLUMN_COUNT, .is_newer = true },
		{ "after_period", periods ? "After" : NULL, TL_COLUMN_COUNT, .is_newer = true },
		{ "growth_percent", absolute ? "Change %" : NULL, TL_COLUMN_CHANGE,
		  .is_newer = true },
		{ "significant" },
		{ "verdict", "" },
		{ "before_samples" },
		{ "after_samples" },
	};
	tl_table_add_columns(table, columns, TL_COUNT(columns));
}

static void add_numbers(const struct comparison *comparison, const struct pair *pair,
			struct tl_table *table)
{
	bool is_tested = !comparison->is_measured && !pair->is_unsure,
	     has_before = !may_be_unlisted(comparison, pair, BEFORE),
	     has_after = !may_be_unlisted(comparison, pair, AFTER);
	TL_TABLE_ADD(table, tl_real_if(has_before, pair->percent[BEFORE]),
		     tl_real_if(has_after, pair->percent[AFTER]),
		     tl_real_if(has_before && has_after, change_of(pair)),
		     seconds_of(comparison, pair, BEFORE), seconds_of(comparison, pair, AFTER),
		     count_of(comparison, pair, BEFORE, TL_REPORTED_PERIOD),
		     count_of(comparison, pair, AFTER, TL_REPORTED_PERIOD),
		     tl_real_if(comparison->options.absolute && pair->period[BEFORE] && has_after,
				growth_of(pair)),
		     is_tested ? tl_boolean(pair->significant) : TL_NULL_VALUE,
		     tl_string(verdict_on(comparison, pair)),
		     count_of(comparison, pair, BEFORE, TL_REPORTED_SAMPLES),
		     count_of(comparison, pair, AFTER, TL_REPORTED_SAMPLES));
}

static struct tl_error *fill_table(struct comparison *comparison, struct tl_table *table)
{
	const struct tl_table *model = &comparison->sides[AFTER]->table;
	add_columns(comparison, table);
	for (size_t column = 0; column < model->columns.count; column++)
		if (is_key(&model->columns.items[column]))
			tl_table_add_columns(table, &model->columns.items[column], 1);
	struct tl_ranking ranking;
	TL_TRY(tl_rank(comparison->pairs.count, comparison->options.limit, largest_first,
		       comparison->pairs.items, &ranking));
	for (size_t i = 0; i < ranking.count; i++) {
		const struct pair *pair = &comparison->pairs.items[ranking.rows[i]];
		add_numbers(comparison, pair, table);
		for (size_t column = 0; column < model->columns.count; column++)
			if (is_key(&model->columns.items[column]))
				tl_table_add(table,
					     shown_value(comparison,
							 &comparison->sides[pair->side]->table,
							 pair->row, column));
	}
	free(ranking.rows);
	return tl_error_first(tl_table_check(table), tl_text_check(&comparison->scratch));
}

static struct tl_error *compare(struct comparison *comparison, struct tl_diff *diff)
{
	for (int side = BEFORE; side <= AFTER; side++) {
		const struct tl_table *table = &comparison->sides[side]->table;
		uint32_t id;
		for (size_t row = 0; row < tl_table_rows(table); row++)
			TL_TRY(tl_names_intern(&comparison->modules[side],
					       tl_table_cell(table, row, "module").bytes, &id));
	}
	TL_TRY(add_side(comparison, BEFORE));
	TL_TRY(add_side(comparison, AFTER));
	diff->rows = comparison->pairs.count;
	for (size_t i = 0; i < diff->rows; i++) {
		struct pair *pair = &comparison->pairs.items[i];
		judge(comparison, pair);
		diff->significant += pair->significant;
		if (pair->significant)
			diff->worst =
				fmax(diff->worst, comparison->options.absolute ? growth_of(pair)
									       : change_of(pair));
	}
	return fill_table(comparison, &diff->table);
}

struct tl_error *tl_diff(const struct tl_side *before, const struct tl_side *after,
			 struct tl_diff_options options, struct tl_diff *diff)
{
	struct comparison comparison = {
		.options = options,
		.sides = { &before->hotspots, &after->hotspots },
		.lacks_samples = { before->lacks_samples, after->lacks_samples },
		.is_measured = before->hotspots.is_derived || after->hotspots.is_derived ||
			       before->hotspots.is_summed || after->hotspots.is_summed
	};
	*diff = (struct tl_diff){ .lacks_counts =
					  !allows_test(&before->hotspots, options.absolute) ||
					  !allows_test(&after->hotspots, options.absolute) };
	comparison.is_measured |= diff->lacks_counts;
	struct tl_error *err = compare(&comparison, diff);
	tl_names_free(&comparison.modules[BEFORE]);
	tl_names_free(&comparison.modules[AFTER]);
	tl_map_free(&comparison.pairs);
	tl_map_free(&comparison.contributions);
	tl_text_free(&comparison.key);
	tl_text_free(&comparison.scratch);
	return err;
}
