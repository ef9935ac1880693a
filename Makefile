EXTENSION = uuidx
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" uuidx.control)
PG_CONFIG ?= pg_config

# Objects are kept apart by installation, so that a change of PG_CONFIG needs no "make clean".
BUILD ?= build/pg$(subst /,-,$(bindir))
MODULE_big = uuidx
OBJS = $(patsubst src/pg/%.cpp,$(BUILD)/%.o,$(sort $(wildcard src/pg/*.cpp src/pg/*/*.cpp)))
SHLIB_LINK = -lsodium
PG_CPPFLAGS = -Isrc -isystem $(includedir_server)
PG_CXXFLAGS = -std=c++20 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden \
	-fno-plt -Wextra -Wno-unused-parameter -Wno-register $(if $(WERROR),-Werror)

DATA_built = uuidx--$(EXTVERSION).sql \
	$(patsubst src/sql/updates/%,uuidx--%,$(wildcard src/sql/updates/*.sql))
SQL := $(shell find src/sql -name '*.sql')

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=uuidx
ISOLATION = $(sort $(basename $(notdir $(wildcard test/specs/*.spec))))
ISOLATION_OPTS = --load-extension=uuidx --inputdir=test
EXTRA_CLEAN = build

# The JIT has nothing to gain from our bitcode, and PGXS would not compile it as C++20.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(BUILD)/%.o: src/pg/%.cpp Makefile
	@mkdir -p $(@D)
	$(COMPILE.cc) -MMD -MP -o $@ $<

-include $(OBJS:.o=.d)

# Link again when the last link was of another set of objects.
$(shlib): build/linked
build/linked: FORCE
	@mkdir -p $(@D) && echo '$(OBJS)' | cmp -s - $@ || echo '$(OBJS)' >$@

uuidx--$(EXTVERSION).sql: src/sql/install.sql $(SQL)
	awk -f scripts/join-sql.awk $< >$@

uuidx--%.sql: src/sql/updates/%.sql $(SQL)
	awk -f scripts/join-sql.awk $< >$@

# The regression tests that hold on YugabyteDB.
installcheck-yugabyte:
	$(pg_regress_installcheck) $(REGRESS_OPTS) --schedule=$(srcdir)/test/yugabyte.schedule

# These run on a throwaway server. BENCH takes the options of bench/run.py.
bench:
	PG_CONFIG='$(PG_CONFIG)' scripts/bench $(BENCH)

bench-report:
	PG_CONFIG='$(PG_CONFIG)' scripts/bench --report $(BENCH)

# The archive for PGXN, from the last commit.
dist:
	git archive --prefix=uuidx-$(EXTVERSION)/ -o uuidx-$(EXTVERSION).zip HEAD

.PHONY: FORCE installcheck-yugabyte bench bench-report dist
