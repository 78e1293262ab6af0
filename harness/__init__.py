"""charge-harness: which model gives each defendant the right charge? See `harness.api`."""
