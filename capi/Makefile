# make install PREFIX=DIR builds libtacho, and installs it with its header and its pkg-config file.
PREFIX ?= /usr/local
LIBRARY := libtacho.$(if $(filter darwin,$(shell go env GOOS)),dylib,so)

.PHONY: library install

# python/setup.py runs the same command, so that whichever comes second finds nothing to do.
library:
	CGO_ENABLED=1 go build -buildmode=c-shared -trimpath -buildvcs=false -ldflags=-s -o build/$(LIBRARY)

install: library
	install -d "$(DESTDIR)$(PREFIX)/include" "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	install -m 644 tacho.h "$(DESTDIR)$(PREFIX)/include"
	install -m 755 build/$(LIBRARY) "$(DESTDIR)$(PREFIX)/lib"
	install -m 644 tacho.pc "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
