GPURTC_EMBED ?= $(shell pkg-config --variable=gpurtc_embed gpurtc)
GPURTC_FLAGS := $(shell pkg-config --cflags --libs gpurtc) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir gpurtc)

saxpy: main.c saxpy.gpurtc.c
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(GPURTC_FLAGS) $(LDLIBS)

# This writes saxpy.gpurtc.h too.
saxpy.gpurtc.c: saxpy.cu
	$(GPURTC_EMBED) $< --name saxpy -o . --depfile saxpy.gpurtc.d

clean:
	$(RM) saxpy saxpy.gpurtc saxpy.gpurtc.*

.PHONY: clean
-include saxpy.gpurtc.d
