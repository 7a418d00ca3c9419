// Tests use real servers on small machines. The limit is there to end a hang; speed is the benchmark's business.
jest.setTimeout(180_000);
