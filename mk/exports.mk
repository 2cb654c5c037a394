# SPDX-License-Identifier: GPL-2.0-or-later
# What the exports embed or generate.

$(O)/user/output/html/page.o: $(wildcard $(addprefix user/output/html/*.,html css js))

GENERATED += $(O)/generated/profile.pb.h
LIBRARY_OBJECTS += $(O)/generated/profile.pb.o

# Debian's generator would run whichever python3 comes first, which may lack protobuf.
NANOPB ?= /usr/bin/python3 /usr/bin/nanopb_generator.py

$(O)/generated/profile.pb.c $(O)/generated/profile.pb.h &: user/output/pprof/profile.proto \
		user/output/pprof/profile.options
	@mkdir -p $(O)/generated
	protoc -I$(<D) -o $(O)/generated/profile.pb $<
	$(NANOPB) --quiet -D $(O)/generated -f $(<:.proto=.options) $(O)/generated/profile.pb

$(O)/generated/profile.pb.o: $(O)/generated/profile.pb.c $(O)/flags
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $<

# For tests/lib/recordings.py.
$(O)/scripted-recording: $(O)/tests/lib/scripted_recording.o $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

# For tests/lib/reference.py.
$(O)/stack-addresses: $(O)/tests/lib/stack_addresses.o $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

-include $(wildcard $(O)/tests/lib/*.d)
