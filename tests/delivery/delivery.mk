$(BUILD)/obj/cmd/collector/embedded.o: $(wildcard cmd/collector/*/*.sql) cmd/collector/pages/style.css

.PHONY: demo check-sentry check-browser soak bench-collector

with_test_support = BUILD=$(BUILD) PYTHONPATH=tests/cli $(PYTHON) -B
delivery_pytest = $(with_test_support) -m pytest -q -p no:cacheprovider
SPOTLIGHT := $(abspath $(BUILD))/spotlight

demo: all
	@tests/delivery/demo $(BUILD)/inquest

$(SPOTLIGHT)/installed:
	mkdir -p $(@D)
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund \
		@spotlightjs/spotlight@4.11.8 hono@4.12.25
	touch $@

# Spotlight listens on every interface, so it gets a network of its own, with only loopback in it.
check-sentry: all $(SPOTLIGHT)/installed
	unshare --net $$([ "$$(id -u)" -eq 0 ] || echo --map-root-user) sh -c 'ip link set lo up && \
		SPOTLIGHT=$(SPOTLIGHT) $(delivery_pytest) tests/delivery/test_spotlight.py'

# Leaves its screenshots in $(BUILD)/screenshots.
check-browser: all
	$(delivery_pytest) tests/delivery/test_browser.py

soak: all
	$(with_test_support) tests/delivery/soak.py $(SOAK_FLAGS)

bench-collector: all
	$(with_test_support) tests/delivery/bench.py $(BENCH_FLAGS)
