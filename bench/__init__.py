"""Times `tl` beside specialised engines and checks that all give the same answer. See docs/benchmarks.md."""
