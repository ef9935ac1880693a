# Builds the libFuzzer targets and runs each briefly. From the top: make -f test/fuzz/Makefile
# For a longer search, set SECONDS. What a run learns, and any input that fails, stays in build/fuzz.
BUILD = build/fuzz
SECONDS = 5
FUZZERS = $(basename $(notdir $(wildcard test/fuzz/*.cpp)))
FLAGS = -std=c++20 -g -O1 -Isrc -Wall -Wextra $(if $(WERROR),-Werror) \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

run: $(FUZZERS)

$(FUZZERS): %: $(BUILD)/%
	@mkdir -p $<.corpus
	$< -max_total_time=$(SECONDS) -max_len=100 -dict=test/fuzz/ids.dict -verbosity=0 \
		-artifact_prefix=$<. $<.corpus >$<.log 2>&1 || { cat $<.log; exit 1; }
	@echo "$@: no failure in $(SECONDS) s"

$(BUILD)/%: test/fuzz/%.cpp
	@mkdir -p $(@D)
	clang++ $(FLAGS) -MMD -MP -o $@ $< -lsodium

-include $(FUZZERS:%=$(BUILD)/%.d)
.PHONY: run $(FUZZERS)
