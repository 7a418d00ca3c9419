# Fabric notebook source

# METADATA ********************

# META {
# META   "kernel_info": { "name": "synapse_pyspark" }
# META }

# CELL ********************

# MAGIC %%sql
# MAGIC --BEGIN_LINEAGE
# MAGIC CREATE OR REPLACE TABLE silver.parcel AS
# MAGIC SELECT * EXCEPT (weight_g), weight_g / 1000 AS weight_kg
# MAGIC FROM bronze.parcel
# MAGIC WHERE Status <> 'VOID'
# MAGIC --END_LINEAGE

# METADATA ********************

# META {
# META   "language": "sparksql",
# META   "language_group": "synapse_pyspark"
# META }
