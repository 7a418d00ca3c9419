connections:
  drop: { type: folder, path: landing }
  lake: { type: folder, path: lake }
defaults:
  sink: { connection: lake }
objects:
  - id: parcel
    source: { connection: drop, path: parcels.csv }
    sink: { path: Tables/bronze/parcel }
    load:
      mapping: { WeightGrams: weight_g }
  - id: lineage
    dependsOn: [parcel]
    lineage: { path: workspace }
