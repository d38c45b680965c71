# `make install`, `make deb`, and what only an installation needs.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# A prefix of one's own gets the settings too, so that nothing is written outside it.
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system

VERSION := $(shell sed -n 's/.*INQUEST_VERSION "\(.*\)"/\1/p' lib/inquest.h)
SONAME := libinquest.so.0
SHARED_LIBRARY := $(BUILD)/libinquest.so.$(VERSION)
STATIC_LIBRARY := $(BUILD)/static/libinquest.a
OBJCOPY ?= objcopy

$(BUILD)/inquest-watch $(BUILD)/inquest-handle: LDLIBS += -lsystemd -linih
$(BUILD)/inquest-forward: LDLIBS += -linih
$(BUILD)/inquest-examine $(BUILD)/inquest-index $(BUILD)/inquest-parse: LDLIBS += -lseccomp

.PHONY: libraries install deb

all: libraries
libraries: $(SHARED_LIBRARY) $(STATIC_LIBRARY)

$(SHARED_LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	$(call announce,LD $@)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--exclude-libs,ALL,--as-needed,--build-id \
		-o $@ $^ $(LIBRARY_LIBS)

# An archive knows no visibility. As one object, its inner names can be made local.
$(STATIC_LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	$(call announce,AR $@)
	@mkdir -p $(@D)
	$(CC) -r -nostdlib -o $(@D)/inquest.o $^
	$(OBJCOPY) --wildcard --keep-global-symbol='inquest_*' --keep-global-symbol='__x86.get_pc_thunk.*' $(@D)/inquest.o
	rm -f $@
	$(AR) qcs $@ $(@D)/inquest.o

# $(call install_filled,TEMPLATE,FOLDER)
define install_filled
	install -d "$(DESTDIR)$(2)"
	sed -e 's|@PREFIX@|$(PREFIX)|g; s|@LIBDIR@|$(LIBDIR)|g; s|@SYSCONFDIR@|$(SYSCONFDIR)|g' \
		-e 's|@VERSION@|$(VERSION)|g; s|@LIBS@|$(LIBRARY_LIBS)|g' $(1) >"$(DESTDIR)$(2)/$(notdir $(1:.in=))"
	chmod 644 "$(DESTDIR)$(2)/$(notdir $(1:.in=))"

endef

install: all
	$(call announce,INSTALL $(DESTDIR)$(PREFIX))
	install -D -t "$(DESTDIR)$(PREFIX)/bin" $(BUILD)/inquest
	install -D -t "$(DESTDIR)$(PREFIX)/libexec/inquest" $(filter-out $(BUILD)/inquest,$(PROGRAMS))
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(SHARED_LIBRARY) $(STATIC_LIBRARY)
	ln -sf $(notdir $(SHARED_LIBRARY)) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libinquest.so"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" lib/inquest.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" docs/man/inquest.1
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man5" docs/man/inquest.conf.5
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/inquest" docs/report.schema.json
	install -D -m 644 packaging/completion.bash "$(DESTDIR)$(PREFIX)/share/bash-completion/completions/inquest"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib/sysusers.d" packaging/sysusers/inquest.conf
	$(call install_filled,packaging/tmpfiles/inquest.conf.in,$(PREFIX)/lib/tmpfiles.d)
	$(call install_filled,packaging/inquest.pc.in,$(LIBDIR)/pkgconfig)
	$(foreach unit,$(wildcard packaging/units/*.in),$(call install_filled,$(unit),$(UNITDIR)))
	test -e "$(DESTDIR)$(SYSCONFDIR)/inquest/inquest.conf" || \
		install -D -m 640 -t "$(DESTDIR)$(SYSCONFDIR)/inquest" packaging/inquest.conf

# dpkg-buildpackage wants debian/ at the top, and writes beside the tree; so it gets a copy.
DEB_FOLDER := $(BUILD)/deb
deb:
	rm -rf $(DEB_FOLDER)
	mkdir -p $(DEB_FOLDER)/source
	cp -R Makefile cmd docs lib notes packaging report tests packaging/debian $(DEB_FOLDER)/source
	cd $(DEB_FOLDER)/source && env -u MAKEFLAGS -u BUILD -u CFLAGS dpkg-buildpackage --build=binary --no-sign
	rm -rf $(DEB_FOLDER)/source
