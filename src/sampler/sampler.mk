# Cross-builds the sampler and its workloads, and lists them for src/device/payload.c to embed.
# CC and CFLAGS are the host's and play no part. Without clang and lld the list is empty.
first_program = $(firstword $(foreach name,$(1),$(shell command -v $(name) 2>/dev/null)))
LLVM_NAMES = $(1)-19 $(1) $(foreach version,22 21 20 18 17 16 15 14,$(1)-$(version))
ifeq ($(origin SAMPLER_CC),undefined)
SAMPLER_CC := $(call first_program,$(call LLVM_NAMES,clang))
endif
ifeq ($(origin SAMPLER_LD),undefined)
SAMPLER_LD := $(call first_program,$(call LLVM_NAMES,ld.lld))
endif

PAYLOAD := $(BUILD)/payload
SAMPLER_SOURCES := $(wildcard src/sampler/*.c) src/sampler/machine.S
SAMPLER_CFLAGS := -std=c11 -ffreestanding -fno-builtin -fno-stack-protector
# Segments aligned to 64 KB load with every page size.
CROSS_BUILD = $(SAMPLER_CC) $(SAMPLER_CFLAGS) -O2 -Wall -Wextra -Wno-unused-command-line-argument \
	-nostdlib -fuse-ld=lld --ld-path=$(SAMPLER_LD) -Wl,-z,max-page-size=65536,--build-id=sha1,-s

TARGET_arm64 := --target=aarch64-linux-gnu -mgeneral-regs-only
TARGET_arm := --target=armv7a-linux-gnueabi -mfloat-abi=soft -marm -meabi gnu
TARGET_x86_64 := --target=x86_64-linux-gnu
TARGET_x86 := --target=i686-linux-gnu
TARGET_riscv64 := --target=riscv64-linux-gnu -march=rv64gc -mno-relax

CHAIN := src/sampler/workload/chain.c
KEPT := -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer $(CHAIN)
OMITTED := -fomit-frame-pointer $(CHAIN)
IN_HANDLER := -DWORKLOAD_SIGNAL src/sampler/workload/signal_return.S $(KEPT)

# $(call workload,MACHINE,NAME,HOW). src/device/workloads.c says what each one is.
define workload
PAYLOAD_FILES += $(PAYLOAD)/$(1)-$(2).so
$(PAYLOAD)/$(1)-$(2).so: $(wildcard src/sampler/workload/*) $(PAYLOAD)/command
	@$$(CROSS_BUILD) $$(TARGET_$(1)) -shared -fPIC -funwind-tables -fasynchronous-unwind-tables \
		-Wl,-e,main,--no-rosegment,-z,norelro $(3) -o $$@
endef

ifneq ($(and $(SAMPLER_CC),$(SAMPLER_LD)),)
PAYLOAD_FILES := $(addprefix $(PAYLOAD)/sampler-,arm64 arm x86_64 x86 riscv64)
$(foreach machine,arm64 x86_64 x86 riscv64, \
	$(eval $(call workload,$(machine),frames,$(KEPT))) \
	$(eval $(call workload,$(machine),no-frames,$(OMITTED))))
$(foreach machine,arm64 arm x86_64 x86,$(eval $(call workload,$(machine),signal,$(IN_HANDLER))))
$(eval $(call workload,arm,clang-arm,$(KEPT)))
$(eval $(call workload,arm,clang-thumb,-mthumb $(KEPT)))
$(eval $(call workload,arm,gcc-arm,src/sampler/workload/gcc_chain.S))
$(eval $(call workload,arm,gcc-apcs,-DWORKLOAD_APCS src/sampler/workload/gcc_chain.S))
$(eval $(call workload,arm,mixed,-DWORKLOAD_MIXED $(KEPT)))
$(eval $(call workload,arm,no-frames-arm,$(OMITTED)))
$(eval $(call workload,arm,no-frames-thumb,-mthumb $(OMITTED)))
PAYLOAD_FILES += $(CHAIN)
endif

$(PAYLOAD)/sampler-%: $(SAMPLER_SOURCES) $(wildcard src/sampler/*.h) $(PAYLOAD)/command
	@echo "  CROSS $(@F)"
	@$(CROSS_BUILD) $(TARGET_$*) -static -fno-pic -fno-unwind-tables \
		-fno-asynchronous-unwind-tables $(SAMPLER_SOURCES) -o $@

$(PAYLOAD)/command: FORCE
	@$(call record,$(CROSS_BUILD) $(shell cksum <src/sampler/sampler.mk))

GENERATED += $(BUILD)/generated/payload.def
$(BUILD)/generated/payload.def: FORCE
	@$(call record,$(foreach file,$(PAYLOAD_FILES),'ENTRY("$(notdir $(file))","$(file)")') '')

$(BUILD)/src/device/payload.o: $(PAYLOAD_FILES)
tidy/src/device/payload.c: $(BUILD)/generated/payload.def
tidy/src/sampler/%: TIDY_FLAGS = $(SAMPLER_CFLAGS) $(TARGET_arm64)
