# Each target installs what it needs. Tools live in .cache and node_modules.

TOOLS := .cache/venv/bin
PIP := pip -q --disable-pip-version-check install
NOTTE := .cache/notte-1.9.7/installed .cache/notte-1.10.0/installed
JAVASCRIPT := '**/*.{js,jsx,mjs,ts,mts}'
RELEASE := target/release/errand

.PHONY: bench-fuzz check-chart demo serve test lint generate test-live bench bench-miniwob bench-operable bench-bulk bench-content bench-pdf train-content bench-crawl bench-functions bench-tasks bench-verified bench-writes bench-faults bench-abuses bench-storage bench-scale bench-shell bench-features bench-interfaces bench-breakdown release debug tools

demo: release
	python3 scripts/demo.py $(RELEASE)

serve: release
	$(RELEASE) serve

test: lint $(NOTTE) .cache/minio/installed
	cargo test --locked --lib
	node --test --test-reporter=dot tests/injected
	$(TOOLS)/pytest -q -n 5 --dist worksteal

lint: debug tools
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(TOOLS)/python scripts/generate.py --check
	$(TOOLS)/ruff format --check --quiet
	$(TOOLS)/ruff check --quiet
	$(TOOLS)/mypy
	npx prettier --check --log-level warn $(JAVASCRIPT)
	npx eslint .
	npx tsc -p src/injected && npx tsc -p src/sandbox && npx tsc -p src/viewer && npx tsc -p src/functions/export && npx tsc -p benches
	npx tsc -p sdk/typescript --noEmit
	shellcheck .ci/run scripts/setup scripts/local-model scripts/check-chart

# The bundles are compiled into the binary, which in turn gives the OpenAPI document.
generate: tools
	$(TOOLS)/python scripts/generate.py --bundles
	$(MAKE) debug
	$(TOOLS)/python scripts/generate.py

test-live: debug tools
	$(TOOLS)/pytest -q -m live

bench: release tools .cache/peers/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests $(TOOLS)/python benches/compare.py

bench-miniwob: release tools .cache/miniwob/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests $(TOOLS)/python benches/miniwob.py $(ARGS)

bench-operable: release tools .cache/gitea/installed .cache/wagtail/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests $(TOOLS)/python benches/operable.py $(ARGS)

bench-tasks: release tools .cache/peers/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests $(TOOLS)/python benches/tasks.py $(ARGS)

bench-verified: release tools .cache/gitea/installed .cache/wagtail/installed .cache/manuals/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests $(TOOLS)/python benches/verified.py $(ARGS)

bench-content: release tools .cache/content/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests:.cache/content $(TOOLS)/python benches/content.py $(ARGS)

bench-pdf: release tools .cache/readers/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests:.cache/readers $(TOOLS)/python benches/pdf_tables.py $(ARGS)

train-content: release tools .cache/content/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests:.cache/content $(TOOLS)/python benches/content_training.py $(ARGS)

bench-crawl: .cache/manuals/installed .cache/crawl4ai/installed

bench-bulk: .cache/gitea/installed

bench-functions: .cache/gitea/installed .cache/wagtail/installed

bench-writes: .cache/gitea/installed .cache/wagtail/installed .cache/dagster/installed

bench-storage: .cache/gitea/installed .cache/wagtail/installed .cache/manuals/installed

bench-shell: .cache/peers/installed

bench-features: release tools .cache/readers/installed
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests:.cache/readers $(TOOLS)/python benches/features.py $(ARGS)

bench-interfaces: $(NOTTE)

bench-faults: bench-abuses

bench-bulk bench-crawl bench-functions bench-writes bench-faults bench-abuses bench-storage bench-scale bench-shell bench-interfaces bench-breakdown: bench-%: release tools
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests $(TOOLS)/python benches/$*.py

# It makes up URLs, so it runs in a network namespace that has only loopback. That needs root.
bench-fuzz: release tools
	$(TOOLS)/$(PIP) --target .cache/schemathesis schemathesis
	ERRAND_BIN=$(RELEASE) PYTHONPATH=tests unshare --net sh -c 'ip link set lo up && $(TOOLS)/python benches/fuzz.py'

check-chart: tools
	$(TOOLS)/python scripts/conda_install.py .cache/kubernetes kubernetes-helm kubernetes-server kubernetes-client etcd
	PATH="$(CURDIR)/.cache/kubernetes/bin:$$PATH" scripts/check-chart

release:
	scripts/setup
	cargo build --locked --release

debug:
	scripts/setup test
	cargo build --locked

tools: .cache/venv/installed node_modules/installed

.cache/venv/installed: tests/requirements.txt
	python3 -m venv $(@D) && $(@D)/bin/$(PIP) -r $< && touch $@

node_modules/installed: package-lock.json
	npm ci --silent --ignore-scripts && touch $@

.cache/notte-%/installed:
	python3 -m venv $(@D) && $(@D)/bin/$(PIP) notte-sdk==$* playwright && touch $@

.cache/miniwob/installed: | .cache/venv/installed
	$(TOOLS)/$(PIP) --no-deps --target $(@D) miniwob==1.1.0 && touch $@

.cache/minio/installed: | .cache/venv/installed
	$(TOOLS)/python scripts/conda_install.py $(@D) minio-server && touch $@

.cache/gitea/installed: | .cache/venv/installed
	$(TOOLS)/python scripts/conda_install.py $(@D) gitea=1.25.5 && touch $@

.cache/manuals/installed:
	mkdir -p $(@D) && cd $(@D) && apt-get download -qq apache2-doc postgresql-doc-15 python3.11-doc installation-guide-amd64 $(addprefix debian-reference-,common en de fr ja)
	cd $(@D) && for package in *.deb; do dpkg -x $$package .; done && touch installed

.cache/wagtail/installed:
	python3 -m venv $(@D) && $(@D)/bin/$(PIP) wagtail==8.1.1 && touch $@

.cache/dagster/installed:
	python3 -m venv $(@D) && $(@D)/bin/$(PIP) dagster-webserver==1.13.33 && touch $@

.cache/peers/installed:
	python3 -m venv $(@D) && $(@D)/bin/$(PIP) browser-use
	npm install --silent --ignore-scripts --prefix $(@D) agent-browser && touch $@

.cache/content/installed: | .cache/venv/installed
	$(TOOLS)/$(PIP) --target $(@D) trafilatura lightgbm && touch $@

.cache/readers/installed: | .cache/venv/installed
	$(TOOLS)/$(PIP) --target $(@D) openpyxl python-docx pypdf pdfplumber && touch $@

.cache/crawl4ai/installed:
	python3 -m venv $(@D) && $(@D)/bin/$(PIP) crawl4ai && touch $@
