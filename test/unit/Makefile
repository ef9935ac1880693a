# Builds and runs the core's unit tests. From the top: make -f test/unit/Makefile
BUILD = build/unit
OBJS = $(patsubst test/unit/%.cpp,$(BUILD)/%.o,$(wildcard test/unit/*.cpp))
FLAGS = -std=c++20 -g -Isrc -Wall -Wextra $(if $(WERROR),-Werror) \
	-fsanitize=address,undefined -fno-sanitize-recover=all

run: $(BUILD)/tests
	$< --gtest_brief=1

$(BUILD)/tests: $(OBJS)
	$(CXX) $(FLAGS) -o $@ $^ -lgtest_main -lgtest -lsodium -pthread

$(BUILD)/%.o: test/unit/%.cpp
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) -MMD -MP -c -o $@ $<

-include $(OBJS:.o=.d)
.PHONY: run
