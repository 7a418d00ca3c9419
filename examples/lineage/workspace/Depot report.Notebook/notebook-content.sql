-- Fabric notebook source

-- METADATA ********************

-- META {
-- META   "kernel_info": { "name": "sqldatawarehouse" }
-- META }

-- CELL ********************

--BEGIN_LINEAGE
CREATE OR ALTER VIEW gold.v_depot_volume AS
SELECT Depot, total_kg = SUM(weight_kg), parcels = COUNT(*)
FROM silver.parcel
GROUP BY Depot
--END_LINEAGE

-- METADATA ********************

-- META {
-- META   "language": "sql",
-- META   "language_group": "sqldatawarehouse"
-- META }
