BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
# The one that the distribution's python3-* packages are for.
PYTHON ?= /usr/bin/python3

# A step prints one short line. `make V=1` prints its commands instead, and `make -s` prints neither.
ifneq ($(V),1)
.SILENT:
ifeq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
announce = $(info $(1))
endif
endif

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wconversion -Wno-sign-conversion \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers -Wno-enum-float-conversion $(WERROR)

# These are asked for on first use, since `make deps` may have to install the packages before that.
# Addresses and sizes have 64 bits on every host, so on a 32-bit one each that has been bounded and
# then becomes a size_t would get a warning.
HOST_WARNINGS = $(eval HOST_WARNINGS := $(if $(filter 4,$(shell echo __SIZEOF_SIZE_T__ | \
	$(CC) $(CFLAGS) -E -P -)),-Wno-conversion))$(HOST_WARNINGS)
JSON_FLAGS = $(eval JSON_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags json-c)))$(JSON_FLAGS)
# Not every host has ISA-L and Zydis. Each is linked if the source that would use it found its header.
OPTIONAL_LIBS = $(eval OPTIONAL_LIBS := $(if $(call finds_header,lib/input/deflate.c,isa-l/),-lisal,-lz) \
	$(if $(call finds_header,lib/arch/decode/x86.c,Zydis/),-lZydis))$(OPTIONAL_LIBS)
finds_header = $(findstring $(2),$(shell $(CC) $(CPPFLAGS) $(PROJECT_FLAGS) -M $(1)))
PROJECT_FLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -idirafter packaging/include $(JSON_FLAGS)

LIBRARY_LIBS = -ldw -lelf $(OPTIONAL_LIBS) -lzstd -llz4 -llzma -lbz2 -lxxhash -lunistring -liberty -lresolv -pthread
REPORT_LIBS := -ljson-c -ldeflate
COLLECTOR_LIBS := -lmicrohttpd -lsqlite3 -lcurl

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

LIBRARY_SOURCES := $(call sources,notes lib)
# cmd/JOB/NAME_main.c is the program inquest-NAME.
HELPER_SOURCES := $(wildcard cmd/*/*_main.c)
PROGRAM_SOURCES := $(filter-out cmd/main.c $(HELPER_SOURCES),$(call sources,report cmd))
PROGRAMS := $(BUILD)/inquest $(patsubst %_main.c,$(BUILD)/inquest-%,$(notdir $(HELPER_SOURCES)))
ARCHIVES := $(BUILD)/obj/programs.a $(BUILD)/libinquest.a

define compile
$(call announce,CC $<)
@mkdir -p $(@D)
$(CC) $(CPPFLAGS) $(PROJECT_FLAGS) $(OBJECT_FLAGS) $(WARNINGS) $(HOST_WARNINGS) $(CFLAGS) -MMD -MP -c -o $@ $<
endef

# Each program takes from the archives, and loads, only what it uses.
link = $(call announce,LD $@)$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,--build-id \
	-o $@ $^ $(LDLIBS) $(REPORT_LIBS) $(LIBRARY_LIBS)

.PHONY: all deps check test-programs clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

# `make deps check` installs what the tests need too; `make deps` with other goals, only the build's.
deps:
	packaging/install-deps packaging/build-deps.txt \
		$(if $(filter check,$(MAKECMDGOALS)),tests/deps.txt $(wildcard tests/delivery/deps.txt tests/system/deps.txt))

$(BUILD)/obj/lib/%.o $(BUILD)/obj/notes/%.o: OBJECT_FLAGS := -fPIC -fvisibility=hidden
$(BUILD)/obj/%.o: %.c Makefile | $(filter deps,$(MAKECMDGOALS))
	$(compile)

$(BUILD)/obj/report/render/html_page.o: report/render/style.css

# An index of a debug file counts only for the sources that made it. A build-id would not do, since
# one program makes the index and others read it.
LIBRARY_FILES := $(sort $(shell find notes lib -name '*.[ch]'))
DIGEST_FLAG = -DLIBRARY_DIGEST=\"$(firstword $(shell cat $(LIBRARY_FILES) | sha256sum))\"
$(BUILD)/obj/lib/dwarf/index/index_file.o: OBJECT_FLAGS += $(DIGEST_FLAG)
$(BUILD)/obj/lib/dwarf/index/index_file.o: $(LIBRARY_FILES)

$(BUILD)/libinquest.a: $(call objects,$(LIBRARY_SOURCES))
$(BUILD)/obj/programs.a: $(call objects,$(PROGRAM_SOURCES))
$(ARCHIVES):
	$(call announce,AR $@)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/inquest: $(call objects,cmd/main.c) $(ARCHIVES)
	$(link)

$(BUILD)/inquest-batch $(BUILD)/inquest-scan $(BUILD)/inquest-unpack: LDLIBS += -larchive
$(BUILD)/inquest-collect: LDLIBS += $(COLLECTOR_LIBS)
$(BUILD)/inquest-fetch: LDLIBS += -ldebuginfod
$(BUILD)/inquest-upload $(BUILD)/inquest-symbols: LDLIBS += -lcurl
.SECONDEXPANSION:
$(BUILD)/inquest-%: $$(call objects,$$(wildcard cmd/*/$$*_main.c)) $(ARCHIVES)
	$(link)

TEST_SUPPORT := $(call objects,$(wildcard tests/support/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))

# A host that has ISA-L tests what the others use as well.
UNIT_TESTS += $(BUILD)/tests/unit/deflate-zlib
$(BUILD)/obj/lib/input/deflate-zlib.o: OBJECT_FLAGS := -DWITHOUT_ISAL
$(BUILD)/obj/lib/input/deflate-zlib.o: lib/input/deflate.c Makefile | $(filter deps,$(MAKECMDGOALS))
	$(compile)
$(BUILD)/tests/unit/deflate-zlib: $(call objects,tests/unit/deflate.c lib/input/deflate-zlib.c) $(ARCHIVES)
	@mkdir -p $(@D)
	$(link) -lz

$(UNIT_TESTS): LDLIBS += -lcmocka
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(TEST_SUPPORT) $(ARCHIVES)
	@mkdir -p $(@D)
	$(link)

test-programs: all $(UNIT_TESTS) $(TEST_TOOLS)

check: test-programs
	tests/run-unit-tests $(UNIT_TESTS)
	BUILD=$(BUILD) $(PYTHON) -B -m pytest -q -n auto -p no:cacheprovider tests/cli $(PYTEST_FLAGS)

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
include tests/lint.mk
-include packaging/install.mk
-include tests/system/system.mk
-include tests/delivery/delivery.mk
-include tests/fuzz/fuzz.mk
-include tests/runtimes/runtimes.mk
include tests/bench/bench.mk
include tests/survey/survey.mk
