connections:
  drop: { type: folder, path: landing }
  warehouse: { type: sqlite, path: warehouse.sqlite }

defaults:
  source: { connection: drop }
  sink: { connection: warehouse }

objects:
  # Its lookup makes it wait for dim_region.
  - id: dim_site
    dimension:
      target_table: dim_site
      filepath: site.csv
      processing_class: hooks/site.mjs
      column_renames: { Site code: Site_Cd, Site name: Site_Name }
      natural_key_cols: [Site_Cd]
      surrogate_key: Site_Sk
      join_numeric_key: Site_Id
      data_columns:
        Site_Name: { type: NVARCHAR(200), nullable: false, unique: true }
        Capacity: { type: 'DECIMAL(9,2)' }
        Opened: { type: DATE, parse_format: '%d/%m/%Y' }
        Is_Staffed: { type: BIT }
        Region_Id: { type: BIGINT, nullable: false }
      dependencies:
        - table: dim_region
          on: [{ source: Region, target: Region_Cd }]
          select: { Region_Id: Region_Id }
      required_reserved_source_values: [NA]
      schema_handling: { mode: evolve }
      archive_config: { base_dir: archive }

  - id: dim_region
    dimension:
      target_table: dim_region
      filepath: region.csv
      natural_key_cols: [Region_Cd]
      surrogate_key: Region_Sk
      join_numeric_key: Region_Id
      data_columns: [Region_Name]
