# Checks that need a whole system: of the Debian packages, of other releases and of other processors.
.PHONY: check-deb check-system check-release check-cross bench-hook

$(BUILD)/tests/unit/sandbox: LDLIBS += -lseccomp

check-deb: deb
	lintian --fail-on error,warning $(DEB_FOLDER)/*.changes

check-system: deb
	tests/system/make-root $(BUILD)/guest $(DEB_FOLDER)/inquest_*.deb
	BUILD=$(BUILD) PYTHONPATH=tests/cli $(PYTHON) -B -m pytest -v -p no:cacheprovider tests/system $(PYTEST_FLAGS)

# The README's two commands, in a root of another Debian release that starts with make and sudo alone.
RELEASE ?= stable
ROOTS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/inquest-roots
check-release:
	tests/system/in-release $(ROOTS)/$(RELEASE) $(RELEASE) \
		'export MAKEFLAGS=-j$$(nproc) WERROR=-Werror; make deps demo; make deps check'

CROSS_ARCH ?= arm64
check-cross: all
	+tests/system/cross-check $(BUILD) $(CROSS_ARCH)

bench-hook: all
	BUILD=$(BUILD) PYTHONPATH=tests/cli $(PYTHON) -B tests/system/bench.py
