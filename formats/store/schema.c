#include "formats/store/schema.h"

#include "formats/store/query.h"

#include <stdio.h>

struct object {
	const char *name, *sql;
};

/* Merging stores finds the columns that hold ids by their REFERENCES clauses. */
#define TABLE(name, columns)                                                                       \
	{                                                                                          \
		name, "CREATE TABLE " name " (\n  id INTEGER PRIMARY KEY,\n" columns ")"           \
	}
#define VIEW(name, select)                                                                         \
	{                                                                                          \
		name, "CREATE VIEW " name " AS\n" select                                           \
	}
#define OF_TRACE "  trace_id INTEGER NOT NULL REFERENCES trace,\n"
#define RANGE(table)                                                                               \
	"  first_" table " INTEGER REFERENCES " table ",\n  last_" table                           \
	" INTEGER REFERENCES " table
#define TOTALS "  samples INTEGER NOT NULL,\n  period INTEGER NOT NULL\n"
#define MODE_NAME(column)                                                                          \
	"CASE " column " WHEN 1 THEN 'kernel' WHEN 2 THEN 'user' WHEN 3 THEN 'hypervisor'\n"       \
	"    WHEN 4 THEN 'guest-kernel' WHEN 5 THEN 'guest-user' ELSE 'unknown' END"

/* clang-format off */
static const struct object objects[] = {
	[TL_TABLE_TRACE] = TABLE("trace",
		"  name TEXT NOT NULL,\n"
		"  format TEXT NOT NULL,\n"
		"  complete INTEGER NOT NULL,\n"
		"  samples INTEGER NOT NULL,\n"
		"  lost INTEGER NOT NULL,\n"
		"  duration INTEGER\n"),
	[TL_TABLE_PROPERTY] = TABLE("property", OF_TRACE
		"  key TEXT NOT NULL,\n"
		"  value TEXT NOT NULL\n"),
	[TL_TABLE_EVENT] = TABLE("event", OF_TRACE
		"  name TEXT NOT NULL,\n"
		"  encoding TEXT,\n"
		"  unit TEXT,\n"
		"  frequency INTEGER,\n"
		"  sample_after INTEGER,\n"
		"  scale REAL,\n"
		"  state TEXT,\n"
		"  count REAL,\n"
		TOTALS),
	[TL_TABLE_THREAD] = TABLE("thread", OF_TRACE
		"  pid INTEGER,\n"
		"  tid INTEGER,\n"
		"  name TEXT,\n"
		"  process_name TEXT\n"),
	[TL_TABLE_MODULE] = TABLE("module", OF_TRACE
		"  name TEXT NOT NULL,\n"
		"  path TEXT,\n"
		"  build_id TEXT,\n"
		"  anchor TEXT,\n"
		"  symbols TEXT NOT NULL,\n"
		"  symbol_file TEXT,\n"
		"  kind INTEGER NOT NULL,\n"
		"  guest INTEGER NOT NULL,\n"
		"  address INTEGER NOT NULL,\n"
		"  size INTEGER NOT NULL\n"),
	[TL_TABLE_MAPPING] = TABLE("mapping",
		"  module_id INTEGER NOT NULL REFERENCES module,\n"
		"  pid INTEGER,\n"
		"  address INTEGER NOT NULL,\n"
		"  size INTEGER NOT NULL,\n"
		"  offset INTEGER NOT NULL,\n"
		"  shared INTEGER NOT NULL,\n"
		"  time INTEGER,\n"
		"  until INTEGER\n"),
	[TL_TABLE_FUNCTION] = TABLE("function",
		"  module_id INTEGER NOT NULL REFERENCES module,\n"
		"  name TEXT NOT NULL,\n"
		"  symbol TEXT,\n"
		"  offset INTEGER NOT NULL,\n"
		"  size INTEGER NOT NULL\n"),
	[TL_TABLE_SOURCE] = TABLE("source", OF_TRACE
		"  path TEXT NOT NULL\n"),
	[TL_TABLE_LINE] = TABLE("line",
		"  source_id INTEGER REFERENCES source,\n"
		"  number INTEGER,\n"
		"  inlined_id INTEGER REFERENCES function,\n"
		"  caller_id INTEGER REFERENCES line\n"),
	[TL_TABLE_LISTING] = TABLE("listing",
		"  function_id INTEGER NOT NULL REFERENCES function,\n"
		"  machine INTEGER NOT NULL,\n"
		"  address INTEGER NOT NULL,\n"
		"  code BLOB NOT NULL,\n"
		RANGE("mark") "\n"),
	[TL_TABLE_MARK] = TABLE("mark",
		"  address INTEGER NOT NULL,\n"
		"  line_id INTEGER REFERENCES line,\n"
		"  text TEXT,\n"
		"  target TEXT\n"),
	[TL_TABLE_LOCATION] = TABLE("location",
		"  module_id INTEGER NOT NULL REFERENCES module,\n"
		"  offset INTEGER NOT NULL,\n"
		"  pid INTEGER,\n"
		"  function_id INTEGER REFERENCES function,\n"
		"  line_id INTEGER REFERENCES line\n"),
	[TL_TABLE_STACK] = TABLE("stack",
		"  parent_id INTEGER REFERENCES stack,\n"
		"  location_id INTEGER NOT NULL REFERENCES location,\n"
		"  cut INTEGER\n"),
	[TL_TABLE_SAMPLE] = TABLE("sample",
		"  event_id INTEGER NOT NULL REFERENCES event,\n"
		"  thread_id INTEGER REFERENCES thread,\n"
		"  mode INTEGER NOT NULL,\n"
		"  stack_id INTEGER NOT NULL REFERENCES stack,\n"
		"  time INTEGER,\n"
		"  cpu INTEGER,\n"
		"  period INTEGER NOT NULL\n"),
	[TL_TABLE_ACCESS] = TABLE("access",
		"  sample_id INTEGER REFERENCES sample,\n"
		/* Repeated from the sample, because a join would double the cost of a scan. */
		"  event_id INTEGER NOT NULL REFERENCES event,\n"
		"  thread_id INTEGER REFERENCES thread,\n"
		"  mode INTEGER NOT NULL,\n"
		"  stack_id INTEGER NOT NULL REFERENCES stack,\n"
		"  address INTEGER NOT NULL,\n"
		"  latency INTEGER,\n"
		"  level INTEGER NOT NULL,\n"
		"  flags INTEGER NOT NULL,\n"
		"  module_id INTEGER NOT NULL REFERENCES module,\n"
		"  offset INTEGER,\n"
		"  location_id INTEGER REFERENCES location\n"),
	[TL_TABLE_DUMP] = TABLE("dump",
		"  sample_id INTEGER NOT NULL REFERENCES sample,\n"
		"  zstd BLOB NOT NULL\n"),
	[TL_TABLE_STACK_TOTAL] = TABLE("stack_total",
		"  event_id INTEGER NOT NULL REFERENCES event,\n"
		"  thread_id INTEGER REFERENCES thread,\n"
		"  mode INTEGER NOT NULL,\n"
		"  stack_id INTEGER NOT NULL REFERENCES stack,\n"
		TOTALS),
	[TL_TABLE_LEAF_TOTAL] = TABLE("leaf_total",
		"  event_id INTEGER NOT NULL REFERENCES event,\n"
		"  mode INTEGER NOT NULL,\n"
		"  location_id INTEGER NOT NULL REFERENCES location,\n"
		TOTALS),
	[TL_TABLE_ACCESS_TOTAL] = TABLE("access_total",
		"  event_id INTEGER NOT NULL REFERENCES event,\n"
		"  latency INTEGER,\n"
		"  level INTEGER NOT NULL,\n"
		"  flags INTEGER NOT NULL,\n"
		"  samples INTEGER NOT NULL\n"),
	[TL_TABLE_CHUNK] = TABLE("chunk", OF_TRACE
		RANGE("function") ",\n"
		RANGE("location") ",\n"
		RANGE("stack") ",\n"
		RANGE("sample") ",\n"
		RANGE("stack_total") ",\n"
		RANGE("leaf_total") ",\n"
		RANGE("access") ",\n"
		RANGE("access_total") ",\n"
		RANGE("line") ",\n" RANGE("listing") ",\n" RANGE("dump") "\n"),
	[TL_TABLE_COUNTER] = TABLE("counter",
		"  event_id INTEGER NOT NULL REFERENCES event,\n"
		"  time INTEGER,\n"
		"  scope TEXT,\n"
		"  value REAL,\n"
		"  running REAL\n"),
	[TL_TABLE_ATTACHMENT] = TABLE("attachment",
		"  trace_id INTEGER REFERENCES trace,\n"
		"  kind TEXT NOT NULL,\n"
		"  name TEXT NOT NULL,\n"
		"  offset INTEGER NOT NULL,\n"
		"  size INTEGER NOT NULL,\n"
		"  zstd BLOB NOT NULL\n"),
	[TL_TABLE_EVIDENCE] = TABLE("evidence",
		"  trace_id INTEGER REFERENCES trace,\n"
		"  kind TEXT NOT NULL,\n"
		"  file TEXT,\n"
		"  offset INTEGER,\n"
		"  size INTEGER,\n"
		"  count INTEGER,\n"
		"  time INTEGER,\n"
		"  detail TEXT NOT NULL\n"),

	VIEW("traces",
		"SELECT name AS trace, format, complete, samples, lost, duration / 1e9 AS seconds\n"
		"FROM trace"),
	VIEW("properties",
		"SELECT t.name AS trace, p.key, p.value\n"
		"FROM property p JOIN trace t ON t.id = p.trace_id"),
	VIEW("events",
		"SELECT t.name AS trace, e.id, e.name AS event, e.samples, e.period, e.unit,\n"
		"  e.scale, e.state, e.count\n"
		"FROM event e JOIN trace t ON t.id = e.trace_id"),
	VIEW("counters",
		"SELECT t.name AS trace, e.name AS event, c.time / 1e9 AS time, c.scope, c.value, c.running\n"
		"FROM counter c JOIN event e ON e.id = c.event_id JOIN trace t ON t.id = e.trace_id"),
	VIEW("logs",
		"SELECT t.name AS trace, a.name AS file, sum(a.size) AS size\n"
		"FROM attachment a LEFT JOIN trace t ON t.id = a.trace_id\n"
		"WHERE a.kind = 'log' GROUP BY 1, 2"),
	VIEW("modules",
		"SELECT t.name AS trace, m.name AS module, m.path, m.build_id, m.symbols, m.symbol_file\n"
		"FROM module m JOIN trace t ON t.id = m.trace_id"),
	VIEW("mappings",
		"SELECT t.name AS trace, p.pid, printf('0x%x', p.address) AS address, p.size,\n"
		"  printf('0x%x', p.offset) AS offset, m.name AS module, m.path, p.shared,\n"
		"  p.time / 1e9 AS time, p.until / 1e9 AS until\n"
		"FROM mapping p JOIN module m ON m.id = p.module_id JOIN trace t ON t.id = m.trace_id"),
	VIEW("locations",
		"SELECT l.id,\n"
		"  coalesce(f.name, CASE WHEN m.path IS NULL THEN printf('0x%x', l.offset)\n"
		"    ELSE printf('%s+0x%x', m.name, l.offset) END) AS function,\n"
		"  m.name AS module, printf('0x%x', l.offset) AS address,\n"
		"  o.path AS file, n.number AS line, i.name AS inlined\n"
		"FROM location l JOIN module m ON m.id = l.module_id\n"
		"  LEFT JOIN function f ON f.id = l.function_id LEFT JOIN line n ON n.id = l.line_id\n"
		"  LEFT JOIN source o ON o.id = n.source_id LEFT JOIN function i ON i.id = n.inlined_id"),
	VIEW("frames",
		"SELECT s.id AS stack, s.parent_id AS caller, l.function, l.module, l.address,\n"
		"  l.file, l.line, l.inlined,\n"
		"  CASE s.cut WHEN 1 THEN 'depth' WHEN 2 THEN 'binary' WHEN 3 THEN 'rules' END AS cut\n"
		"FROM stack s JOIN locations l ON l.id = s.location_id"),
	VIEW("samples",
		"SELECT s.id, t.name AS trace, e.name AS event, s.time / 1e9 AS time, h.pid, h.tid,\n"
		"  h.name AS comm, s.cpu, " MODE_NAME("s.mode") " AS mode,\n"
		"  f.function, f.module, f.address, s.period, f.stack, f.file, f.line\n"
		"FROM sample s JOIN event e ON e.id = s.event_id JOIN trace t ON t.id = e.trace_id\n"
		"  JOIN frames f ON f.stack = s.stack_id LEFT JOIN thread h ON h.id = s.thread_id"),
	VIEW("accesses",
		"SELECT a.sample_id AS sample, printf('0x%x', a.address) AS address, a.latency,\n"
		"  CASE a.level WHEN 1 THEN 'L1' WHEN 2 THEN 'LFB' WHEN 3 THEN 'L2' WHEN 4 THEN 'L3'\n"
		"    WHEN 5 THEN 'L4' WHEN 6 THEN 'DRAM' WHEN 7 THEN 'remote-DRAM' WHEN 8 THEN 'remote-cache'\n"
		"    WHEN 9 THEN 'PMEM' WHEN 10 THEN 'CXL' WHEN 11 THEN 'IO' WHEN 12 THEN 'uncached'\n"
		"    WHEN 13 THEN 'L1-miss' WHEN 14 THEN 'L2-miss' WHEN 15 THEN 'L3-miss'\n"
		"    ELSE 'unknown' END AS level,\n"
		"  a.flags & 1 AS store, a.flags >> 1 & 1 AS hitm, a.flags >> 2 & 1 AS tlb_miss,\n"
		"  a.flags >> 3 & 1 AS locked, m.name AS mapping, f.name AS variable\n"
		"FROM access a JOIN module m ON m.id = a.module_id\n"
		"  LEFT JOIN location l ON l.id = a.location_id LEFT JOIN function f ON f.id = l.function_id"),
	VIEW("hotspots",
		"SELECT t.name AS trace, e.name AS event, l.function, l.module,\n"
		"  sum(r.samples) AS samples, sum(r.period) AS period,\n"
		"  100.0 * sum(r.period) / e.period AS percent\n"
		"FROM leaf_total r JOIN event e ON e.id = r.event_id JOIN trace t ON t.id = e.trace_id\n"
		"  JOIN locations l ON l.id = r.location_id\n"
		"GROUP BY e.id, l.function, l.module"),
	VIEW("notes",
		"SELECT t.name AS trace, v.kind, v.file, v.offset, v.size, v.count, v.time / 1e9 AS time,\n"
		"  v.detail\n"
		"FROM evidence v LEFT JOIN trace t ON t.id = v.trace_id"),
};
/* clang-format on */

const char *tl_schema_table_name(enum tl_store_table table)
{
	return objects[table].name;
}

const char *tl_schema_table_sql(enum tl_store_table table)
{
	return objects[table].sql;
}

bool tl_schema_has(const char *name)
{
	for (size_t i = 0; i < TL_COUNT(objects); i++)
		if (strcmp(name, objects[i].name) == 0)
			return true;
	return false;
}

struct tl_error *tl_schema_create(sqlite3 *db)
{
	char pragmas[96];
	snprintf(pragmas, sizeof pragmas, "PRAGMA application_id = %d; PRAGMA user_version = %d",
		 TL_STORE_APPLICATION_ID, TL_STORE_VERSION);
	TL_TRY(tl_sql_run(db, pragmas));
	for (size_t i = 0; i < TL_COUNT(objects); i++)
		TL_TRY(tl_sql_run(db, objects[i].sql));
	return NULL;
}

static struct tl_error *check_version(sqlite3 *db)
{
	int64_t application, version;
	TL_TRY(tl_sql_integer(db, "PRAGMA application_id", &application));
	TL_TRY(tl_sql_integer(db, "PRAGMA user_version", &version));
	if (application != TL_STORE_APPLICATION_ID)
		return tl_error_new(TL_E_UNSUPPORTED, "not a tracelite store");
	if (version != TL_STORE_VERSION)
		return tl_error_new(TL_E_UNSUPPORTED,
				    "a store of format version %d, but this tracelite reads "
				    "version %d; upgrade tracelite",
				    (int)version, TL_STORE_VERSION);
	return NULL;
}

struct tl_error *tl_schema_check(sqlite3 *db)
{
	TL_TRY(check_version(db));
	bool intact[TL_COUNT(objects)] = { false };
	struct tl_query query = tl_query_start(db, "SELECT sql FROM sqlite_master");
	while (tl_query_next(&query)) {
		const char *sql = tl_query_text(&query, 0);
		for (size_t i = 0; sql && i < TL_COUNT(objects); i++)
			intact[i] |= strcmp(sql, objects[i].sql) == 0;
	}
	TL_TRY(tl_query_finish(&query));
	for (size_t i = 0; i < TL_COUNT(objects); i++)
		if (!intact[i])
			return tl_error_new(TL_E_CORRUPT,
					    "the store's \"%s\" was dropped or redefined; import "
					    "the trace again",
					    objects[i].name);
	return NULL;
}
