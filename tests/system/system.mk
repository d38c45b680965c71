# Checks of the Debian packages: by lintian, and installed in a guest with a real systemd.
.PHONY: check-deb check-system bench-hook

$(BUILD)/tests/unit/sandbox: LDLIBS += -lseccomp

check-deb: deb
	lintian --fail-on error,warning $(DEB_FOLDER)/*.changes

check-system: deb
	tests/system/make-root $(BUILD)/guest $(DEB_FOLDER)/inquest_*.deb
	BUILD=$(BUILD) $(PYTHON) -B -m pytest -v -p no:cacheprovider tests/system $(PYTEST_FLAGS)

bench-hook: all
	BUILD=$(BUILD) $(PYTHON) -B tests/system/bench.py
