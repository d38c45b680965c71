# `make fuzz` runs each of FUZZ_TARGETS for FUZZ_SECONDS. What a target has learnt stays in
# build/fuzz/corpus for the next run, and an input that breaks it is left in build/fuzz/found.
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_RUNS := $(addprefix fuzz-,$(FUZZ_TARGETS))

.PHONY: fuzz fuzz-links fuzz-programs $(FUZZ_RUNS)

$(BUILD)/fuzzer-%: $(BUILD)/obj/tests/fuzz/%.o $(ARCHIVES)
	$(link) -fsanitize=fuzzer

$(BUILD)/fuzzer-submission: LDLIBS += $(COLLECTOR_LIBS)

fuzz-links: $(addprefix $(BUILD)/fuzzer-,$(FUZZ_TARGETS))

fuzz-programs: $(BUILD)/inquest
	$(MAKE) BUILD=$(FUZZ_BUILD) CC=$(FUZZ_CC) CFLAGS='$(FUZZ_CFLAGS)' fuzz-links
	BUILD=$(BUILD) PYTHONPATH=tests/cli $(PYTHON) -B tests/fuzz/seeds.py $(FUZZ_BUILD)/corpus

# libFuzzer would cut a slim core of Java short, at 1 MiB.
fuzz-runtimes: FUZZ_LIMITS := -max_len=4000000

$(FUZZ_RUNS): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/found
	$(FUZZ_BUILD)/fuzzer-$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -print_final_stats=1 $(FUZZ_LIMITS) \
		-artifact_prefix=$(FUZZ_BUILD)/found/$*- $(FUZZ_BUILD)/corpus/$*

fuzz: $(FUZZ_RUNS)
