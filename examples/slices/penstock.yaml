# Hourly meter readings, summed by day and by month. One hour has a bad value. From this folder:
#   penstock run
#   penstock slice why daily 2026-01-31
#   cp -R mended/. landing && penstock slice rerun hourly 2026-01-31T09:00Z
#   penstock query "FROM monthly"
connections:
  drop: { type: folder, path: landing }
  warehouse: { type: sqlite, path: warehouse.sqlite }
  lake: { type: folder, path: lake }
pipelines:
  meters: { start: 2026-01-30T00:00:00Z, end: 2026-02-01T00:00:00Z }
defaults:
  pipeline: meters
  source: { connection: warehouse }
  sink: { connection: warehouse }
objects:
  - id: hourly
    source:
      connection: drop
      path: readings/{SliceStart:yyyy-MM-dd}.csv
      types: { read_at: TIMESTAMP, kwh: VARCHAR }
    load:
      mode: window
      column: read_at
      mapping: { kwh: { type: INTEGER } }
    slices: { frequency: hour, concurrency: 4 }

  - id: daily
    source:
      query: >-
        SELECT date(@WindowStart) AS day, sum(kwh) AS kwh FROM hourly
        WHERE julianday(read_at) >= julianday(@WindowStart) AND julianday(read_at) < julianday(@WindowEnd)
      types: { day: DATE, kwh: BIGINT }
    slices: { frequency: day }
    dependsOn: [hourly]

  - id: monthly
    source:
      query: >-
        SELECT strftime('%Y-%m', @WindowStart) AS month, sum(kwh) AS kwh FROM daily
        WHERE day >= date(@WindowStart) AND day < date(@WindowEnd)
      types: { month: VARCHAR, kwh: BIGINT }
    sink: { connection: lake }
    slices: { frequency: month }
    # The readings begin on 30 January, so a month waits for its last two days and not for all of them.
    dependsOn:
      - { object: daily, startTime: 'Date.AddDays(SliceEnd, -2)' }
