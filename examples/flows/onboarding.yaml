# Change events about meters, kept as history.
- data_flow_id: meters
  data_flow_group: energy
  source_format: cloudFiles
  source_details:
    source_path_dev: landing/meters
    source_path_prod: abfss://landing@example.dfs.core.windows.net/meters
  bronze_reader_options:
    cloudFiles.format: json
    cloudFiles.inferColumnTypes: true
    cloudFiles.schemaHints: changed_on DATE
  bronze_database_dev: bronze
  bronze_database_prod: bronze
  bronze_table: meter_events
  silver_database_dev: silver
  silver_database_prod: silver
  silver_table: meters
  silver_cdc_apply_changes:
    keys: [meter]
    sequence_by: changed_on
    scd_type: 2
    apply_as_deletes: op = 'DELETE'
    except_column_list: [op, changed_on, _rescued_data]

# Readings, checked against rules, then given the site that their meter had on the day.
- data_flow_id: readings
  data_flow_group: energy
  source_format: cloudFiles
  source_details:
    source_path_dev: landing/readings
    source_path_prod: abfss://landing@example.dfs.core.windows.net/readings
    source_schema_path: conf/readings.ddl
    source_metadata:
      select_metadata_cols: { file: _metadata.file_name }
  bronze_reader_options: { cloudFiles.format: csv }
  bronze_database_dev: bronze
  bronze_database_prod: bronze
  bronze_table: readings
  bronze_data_quality_expectations_json_dev: conf/readings-rules.yaml
  bronze_data_quality_expectations_json_prod: conf/readings-rules.yaml
  silver_database_dev: silver
  silver_database_prod: silver
  silver_table: readings
  silver_partition_columns: day
  silver_transformation_json_dev: conf/silver.yaml
  silver_transformation_json_prod: conf/silver.yaml

# A query over another flow's table.
- data_flow_id: site_totals
  data_flow_group: energy
  silver_database_dev: silver
  silver_database_prod: silver
  silver_table: site_totals
  silver_transformation_json_dev: conf/silver.yaml
  silver_transformation_json_prod: conf/silver.yaml
