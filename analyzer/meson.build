sources += files(
  'catalog.c',
  'choose.c',
  'events.c',
  'filter.c',
  'grouping.c',
  'hotspots.c',
  'inventory.c',
  'ranking.c',
  'scan.c',
  'sql.c',
  'table.c',
)
