# Short names for what a contributor runs. `make help` lists them.
ARMREPRO = cargo run --quiet --locked --package armrepro --

.PHONY: help cases matrix test lint generated nightly ci

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1:/p' $(MAKEFILE_LIST) | awk -F: '{ printf "%-12s %s\n", $$1, $$2 }'

cases: ## Run the cases: each bug and its fix
	@$(ARMREPRO) test

matrix: ## Run every case under every profile
	@$(ARMREPRO) test --matrix

test: ## Run all tests
	cargo test --locked

lint: ## Check the code's form, and lint the cases and providers
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(ARMREPRO) lint cases mocks/providers/*.json

generated: ## Write the catalogue and the JSON Schemas again
	@mkdir -p schemas
	$(call generate,catalogue,docs/catalogue.md)
	$(call generate,schema case,schemas/case.schema.json)
	$(call generate,schema expected,schemas/expected.schema.json)
	$(call generate,schema mocks,schemas/mocks.schema.json)

nightly: ## Run the matrix in shards and the Bicep lanes, and report into reports/
	@.ci/nightly

ci: ## Run every check that a change must pass
	.ci/run

# A command that fails leaves the old file.
generate = $(ARMREPRO) $(1) > $(2).new && mv $(2).new $(2) || { rm -f $(2).new; exit 1; }
