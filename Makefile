PYTHON ?= python3
LIGHT = .venv
FULL = .venv-all
# The reMarkable and UIM libraries pin releases that the training tools cannot live with.
EXTRAS = .venv-extras
SYSTEM_PROGRAMS = mosquitto mosquitto_pub nats-server pg_ctlcluster chromium systemd-analyze node npm nginx
# The accessibility check that the browser tests run in every page.
AXE = node_modules/axe-core/axe.min.js

.PHONY: demo test test-all lint system clean

demo: $(LIGHT)/installed
	$(LIGHT)/bin/wid-stream demo

test: $(LIGHT)/installed
	$(LIGHT)/bin/pytest -q -m "not (shared or system or train or extras)"

test-all: lint system $(AXE) $(EXTRAS)/installed
	$(FULL)/bin/pytest -q -m "not extras"
	$(EXTRAS)/bin/pytest -q -m extras tests/formats tests/test_plugins.py

lint: $(FULL)/installed
	$(FULL)/bin/ruff check .
	$(FULL)/bin/ruff format --check .
	$(FULL)/bin/mypy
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

$(LIGHT)/installed: WANTED = test
$(FULL)/installed: WANTED = dev
$(EXTRAS)/installed: WANTED = test,remarkable,uim
%/installed: pyproject.toml
	$(PYTHON) -m venv $*
	$*/bin/pip install -q --disable-pip-version-check -e ".[$(WANTED)]"
	touch $@

clean:
	rm -rf $(LIGHT) $(FULL) $(EXTRAS) dist node_modules
