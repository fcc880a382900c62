"""Each kind of aircraft. Nothing outside this package asks which one is flown."""
