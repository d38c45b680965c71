# `make lint`: formatting and static checks of every C file and script, the tests' too.

SOURCE_FOLDERS := cmd lib notes report tests fixtures docs packaging
find_files = $(sort $(shell find $(SOURCE_FOLDERS) .ci -type f $(1)))
LINTED_C = $(call find_files,-name '*.c')
JDK_INCLUDE = $(dir $(realpath $(shell command -v javac)))../include
TEST_INCLUDES = -Ilib -isystem $(JDK_INCLUDE) -isystem $(JDK_INCLUDE)/linux
# How far the analyser follows each function. Its own default, 225000, takes five times as long.
ANALYZER_STEPS ?= 40000
TIDY_FLAGS = $(CPPFLAGS) $(PROJECT_FLAGS) $(DIGEST_FLAG) $(TEST_INCLUDES) \
	-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS)
PYTHON_FILES = $(call find_files,-name '*.py')
SHELL_SCRIPTS = $(shell grep -rlIE '^#!.*\b(ba)?sh$$' $(SOURCE_FOLDERS) .ci | grep -vE '\.(py|md|mk)$$')

.PHONY: lint lint-layers lint-format lint-tidy lint-scripts
lint: lint-layers lint-format lint-tidy lint-scripts

lint-layers:
	@tests/check-layers

lint-format:
	@clang-format --dry-run --Werror $(call find_files,-name '*.[ch]' -o -name '*.cc')

lint-tidy:
	@printf '%s\n' $(LINTED_C) | xargs -P "$$(nproc)" -I {} sh -c \
		'out=$$(clang-tidy --quiet {} -- $(TIDY_FLAGS) 2>&1) || { echo "$$out"; exit 1; }'

lint-scripts:
	shellcheck $(SHELL_SCRIPTS) packaging/completion.bash
	$(PYTHON) -m flake8 --max-line-length 120 $(SOURCE_FOLDERS)
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(filter-out tests/%,$(PYTHON_FILES))
