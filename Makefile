# Short names for what a contributor runs. `make help` lists them.
ARMREPRO = cargo run --quiet --locked --package armrepro --

.PHONY: bench mutants help cases matrix test conformance lint generated types nightly ci

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' $(MAKEFILE_LIST) | awk -F: '{ printf "%-12s %s\n", $$1, $$2 }'

cases: ## Run the cases: each bug and its fix
	@$(ARMREPRO) test

matrix: ## Run every case under every profile
	@$(ARMREPRO) test --matrix

test: ## Run all tests
	cargo test --locked

conformance: ## Score the engine against the recordings of Microsoft's
	@cargo test --quiet --locked --package armrepro-suite --test conformance -- --nocapture

lint: ## Check the code's form, and lint the cases and providers
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(ARMREPRO) lint cases mocks/providers/*.json mocks/providers/*/*.json

generated: ## Write the catalogue of cases and the JSON Schemas again
	@mkdir -p schemas
	$(call generate,catalogue,docs/catalogue.md)
	$(call generate,schema case,schemas/case.schema.json)
	$(call generate,schema expected,schemas/expected.schema.json)
	$(call generate,schema mocks,schemas/mocks.schema.json)

types: ## Import the resource types again, from FROM=<a checkout of Azure/bicep-types-az>
	$(if $(FROM),,$(error give FROM=<a checkout of Azure/bicep-types-az, or its generated/ folder>))
	cargo run --quiet --locked --release --package armrepro-importer -- "$(FROM)" mocks/catalogue/types.bin

nightly: ## Run the matrix in shards and the Bicep lanes, and report into reports/
	@.ci/nightly

# Microsoft's engine and the public templates are not part of this repository. A row whose file is absent is left out.
REFERENCE_ENGINE ?= ../shared/tools/reference-engine/run
PUBLIC_TEMPLATES ?= ../shared/conformance/templates.jsonl.gz
CARGO_TARGET_DIR ?= target

bench: ## Measure the release binary against its speed targets
	cargo build --quiet --locked --release --package armrepro
	@ARMREPRO_BINARY="$(abspath $(CARGO_TARGET_DIR)/release/armrepro)" \
	REFERENCE_ENGINE="$(abspath $(REFERENCE_ENGINE))" PUBLIC_TEMPLATES="$(abspath $(PUBLIC_TEMPLATES))" \
	cargo bench --quiet --locked --package armrepro-bench

mutants: ## Measure how many races the search finds; EVERY=10 takes a tenth of the templates
	cargo build --quiet --locked --release --package armrepro
	@ARMREPRO_BINARY="$(abspath $(CARGO_TARGET_DIR)/release/armrepro)" \
	PUBLIC_TEMPLATES="$(abspath $(PUBLIC_TEMPLATES))" \
	cargo bench --quiet --locked --package armrepro-bench --bench mutants

ci: ## Run every check that a change must pass
	.ci/run

# A command that fails leaves the old file.
generate = $(ARMREPRO) $(1) > $(2).new && mv $(2).new $(2) || { rm -f $(2).new; exit 1; }
