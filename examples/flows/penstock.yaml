# From this folder:
#   penstock onboard onboarding.yaml --env dev --layer bronze_silver
#   penstock run
#   penstock query "FROM silver.site_totals"
#   cp -R later/. landing && penstock run
connections:
  lake: { type: folder, path: lake }
