meter INT, read_at TIMESTAMP, kwh DECIMAL(9,2)
