- target_table: readings
  alias: r
  joins:
    - table: silver.meters
      alias: m
      on: r.meter = m.meter AND r.read_at >= m.__START_AT AND (m.__END_AT IS NULL OR r.read_at < m.__END_AT)
  select_exp:
    - r.meter
    - initcap(m.site) AS site
    - to_date(read_at) AS day
    - kwh

- target_table: site_totals
  sql: SELECT site, count(*) AS readings, sum(kwh) AS kwh FROM silver.readings GROUP BY site
