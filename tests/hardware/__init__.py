"""./dev test hardware: the tests that need cache counters."""
