# `make bench`: inquest beside its peers. BENCH_FLAGS names cases or groups; `--help` says more.
.PHONY: bench

$(BUILD)/bench/walk: tests/bench/programs/walk.c $(BUILD)/libinquest.a
	@mkdir -p $(@D)
	$(link) -Ilib

bench: all $(BUILD)/bench/walk
	@$(with_test_support) tests/bench/compare.py $(BENCH_FLAGS)
