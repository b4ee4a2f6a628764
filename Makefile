# A thin front for CMake. Each target first installs what it needs and lacks; DEPS=no leaves that out.
# PCH=ON precompiles common headers, which shortens a build from scratch.
#
#   make           build build/gpuperf
#   make run       tune a small preset on the best device present, and select a kernel from the result
#   make test      build and run the tests; WERROR=ON makes compiler warnings errors
#   make sanitize  the tests again, under the address and undefined-behaviour sanitizers
#   make fuzz      fuzz each reader, or those in READERS, for FUZZ_SECONDS; it needs clang
#   make bench     build and run the benchmarks
#   make refit     fit GEMM selection's network again; REFIT=constants also fits the cost model (docs/selection.md)
#   make lint      check formatting, C++, Python, shell scripts and man pages
#   make man       write the man pages to build/man
#   make install   install under PREFIX, within DESTDIR if that is set
#   make package   write a tarball and a .deb to build
#   make deps      only install what building and testing need

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
REFIT ?= network
CLANG ?= $(firstword $(foreach version,-16 -17 -18 -19,$(shell command -v clang++$(version))) clang++)

# A failure is not fatal: what is needed may have been installed in another way, and if not, the next step says so.
need = @$(if $(filter no,$(DEPS)),:,scripts/install-packages $(1) || :)

# $(1): whether to include the tests and benchmarks, and any further options.
configure = cmake -S . -B $(BUILD) --log-level=WARNING -DGPUPERF_TESTS=$(1) $(if $(WERROR),-DGPUPERF_WERROR=$(WERROR)) \
  $(if $(PCH),-DGPUPERF_PCH=$(PCH)) $$(test -e $(BUILD)/CMakeCache.txt || ! command -v ninja >/dev/null || echo -GNinja)
build = cmake --build $(BUILD) --parallel $(JOBS)
run_tests = ctest --test-dir $(BUILD) --parallel $(JOBS) --verbose --no-tests=error

.PHONY: all run test sanitize fuzz bench refit lint man install package deps clean
.NOTPARALLEL:

all:
	$(call need,build)
	@$(call configure,OFF)
	$(build) --target gpuperf_command

run: all
	$(BUILD)/gpuperf gemm-tune --preset quick --out $(BUILD)/quick.gemmlib
	$(BUILD)/gpuperf gemm-select $(BUILD)/quick.gemmlib --problem sgemm,NT,512,512,1,512

test:
	$(call need,build test)
	@$(call configure,ON)
	$(build)
	$(run_tests)

sanitize: override BUILD := $(BUILD)-sanitize
sanitize:
	$(call need,build test)
	@$(call configure,ON -DGPUPERF_SANITIZE=ON -DGPUPERF_INSTALL=OFF)
	$(build) --target tests
	$(run_tests)

fuzz: override BUILD := $(BUILD)-fuzz
fuzz:
	$(call need,build fuzz)
	@$(call configure,OFF -DGPUPERF_FUZZ=ON -DGPUPERF_INSTALL=OFF -DCMAKE_CXX_COMPILER=$(CLANG))
	$(build) --target fuzz_readers
	scripts/fuzz $(BUILD) $(FUZZ_SECONDS) $(READERS)

bench:
	$(call need,build test bench)
	@$(call configure,ON)
	$(build)
	@set -e; for program in $(BUILD)/bench_*; do echo "$$program"; "$$program"; done

refit:
	$(call need,build test)
	@$(call configure,ON)
	$(build) --target gemm_refit
	$(BUILD)/gemm_refit $(REFIT) $(LIBRARIES)

lint: man
	$(call need,build test lint)
	@$(call configure,ON)
	scripts/lint $(BUILD) $(JOBS)

man:
	$(call need,build man)
	@$(call configure,OFF)
	$(build) --target gpuperf_man

install: man
	$(build)
	cmake --install $(BUILD) --prefix "$(PREFIX)"

package: man
	$(call need,pack)
	$(build) --target package

deps:
	scripts/install-packages build test

clean:
	test ! -e $(BUILD)/CMakeCache.txt || $(build) --target clean
