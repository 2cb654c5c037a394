# SPDX-License-Identifier: GPL-2.0-or-later
# What the exports embed.

$(O)/user/output/html/page.o: $(wildcard $(addprefix user/output/html/*.,html css js))

# For tests/lib/recordings.py.
$(O)/scripted-recording: $(O)/tests/lib/scripted_recording.o $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

# For tests/lib/reference.py.
$(O)/stack-addresses: $(O)/tests/lib/stack_addresses.o $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

# For tests/lib/sframe.py.
$(O)/sframe-rows: $(O)/tests/lib/sframe_rows.o $(O)/libpmccollect.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBRARIES)

-include $(wildcard $(O)/tests/lib/*.d)
