expect:
  plausible: kwh < 100
expect_or_drop:
  has_meter: meter IS NOT NULL
  not_negative: kwh >= 0
