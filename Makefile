PYTHON ?= python$(file < .python-version)
LIGHT = .venv
FULL = .venv-all
# The reMarkable and UIM libraries pin releases that the training tools cannot live with.
EXTRAS = .venv-extras
# The lowest release of each library that pyproject.toml allows, on Debian 11's SQLite 3.34, which RHEL 9 has too.
OLDEST = .venv-oldest
OLDEST_SQLITE = .tools/sqlite
OLDEST_TESTS = tests/db/test_stored_formats.py tests/writers/test_writers.py tests/daemon/test_monitoring.py \
	tests/daemon/test_link.py tests/daemon/test_daemon.py::test_the_demo tests/console/test_console_access.py
# Debian's stable releases have a NATS that does not enforce an MQTT client's rights.
NATS = .tools/usr/sbin/nats-server
SYSTEM_PROGRAMS = mosquitto mosquitto_pub pg_ctlcluster chromium systemd-analyze node npm nginx
# The accessibility check that the browser tests run in every page.
AXE = node_modules/axe-core/axe.min.js

NEEDS_MORE = shared or system or train
SLOW = slow or $(NEEDS_MORE)
PYTEST = pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

# Packages are installed without compiling them, so Python must be allowed to keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE
# The tests run on every core already.
export OPENBLAS_NUM_THREADS = 1
export OMP_NUM_THREADS = 1

.PHONY: demo test test-all test-slow test-system test-oldest test-extras lint system clean

demo: $(LIGHT)/installed
	$(LIGHT)/bin/wid-stream demo

test: $(LIGHT)/installed
	$(LIGHT)/bin/$(PYTEST) -m "not ($(SLOW) or extras)"

test-all: test test-slow

test-slow:
	$(MAKE) --jobs 2 --output-sync $(FULL)/installed system test-oldest test-extras $(NATS) $(AXE)
	$(MAKE) --jobs 2 --output-sync lint test-system

test-system: $(FULL)/installed system $(NATS) $(AXE)
	$(FULL)/bin/$(PYTEST) -m "($(SLOW)) and not extras"

test-extras: $(EXTRAS)/installed
	$(EXTRAS)/bin/pytest -q -m extras tests/formats tests/plugin/test_plugins.py

# Python links to two functions that the old SQLite lacks and we never call, so the system's is loaded behind it.
test-oldest: $(OLDEST)/installed $(OLDEST_SQLITE)
	export LD_PRELOAD="$$(echo $(CURDIR)/$(OLDEST_SQLITE)/usr/lib/*/libsqlite3.so.0 /usr/lib/*/libsqlite3.so.0)"; \
	$(OLDEST)/bin/python -c "import sqlite3; assert sqlite3.sqlite_version_info < (3, 35)" && \
	$(OLDEST)/bin/pytest -q -m "not ($(NEEDS_MORE) or extras)" $(OLDEST_TESTS)

lint: $(FULL)/installed
	$(FULL)/bin/ruff check .
	$(FULL)/bin/ruff format --check .
	nice $(FULL)/bin/mypy
	$(FULL)/bin/lint-imports

system:
	@missing=; for program in $(SYSTEM_PROGRAMS); do \
		PATH="$$PATH:/usr/sbin" command -v $$program >/dev/null || missing="$$missing $$program"; done; \
	if [ -n "$$missing" ]; then \
		packages=$$(echo $$missing | sed 's/mosquitto_pub/mosquitto-clients/; s/pg_ctlcluster/postgresql/; s/systemd-analyze/systemd/; s/node/nodejs/'); \
		sudo=$$([ $$(id -u) = 0 ] || echo sudo); \
		$$sudo apt-get update -qq && $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $$packages; \
	fi

$(AXE): | system
	npm install --prefix . --silent --no-save --no-package-lock --ignore-scripts axe-core@4

$(NATS): | system
	.ci/unpack-debian testing nats-server .tools

$(OLDEST_SQLITE): | system
	.ci/unpack-debian bullseye libsqlite3-0 $@

$(OLDEST)/installed: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	sed -n '/^dependencies/,/^]/s/^ *"\([A-Za-z0-9_-]*\)[^>]*>=\([0-9.]*\).*/\1==\2/p' $< > $(OLDEST)/lowest.txt
	$(OLDEST)/bin/pip install -q --disable-pip-version-check --no-compile -c $(OLDEST)/lowest.txt -e ".[test]"
	touch $@

$(LIGHT)/installed: WANTED = test
$(FULL)/installed: WANTED = dev
$(EXTRAS)/installed: WANTED = test,remarkable,uim
%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/pip install -q --disable-pip-version-check --no-compile -e ".[$(WANTED)]"
	touch $@

clean:
	rm -rf $(LIGHT) $(FULL) $(EXTRAS) $(OLDEST) .tools dist node_modules
