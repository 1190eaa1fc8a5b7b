PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo review test lint weights figures

demo: .venv/app
	$(BIN)/weedlens demo

review: .venv/app
	$(BIN)/weedlens review

test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cd app/weedlens_app/viewer && npm install --no-audit --no-fund --no-package-lock && npm run lint

# DATA is a folder of the rice, sesame and soy datasets; PICTURES is one of anything but fields.
CROPS = $(DATA)/rice $(DATA)/sesame $(DATA)/soy
WITH_DRAWN := runs/data/rice runs/data/sesame runs/data/soy
REPLANTED := runs/replanted/rice runs/data/sesame runs/data/soy
MODELS := ge-yolo yef yolov8n

runs/data/soy/data.yaml: | .venv/dev
	$(BIN)/python -m benchmarks.add_drawn_scenes runs/data $(CROPS)

runs/replanted/rice/data.yaml: runs/data/soy/data.yaml
	$(BIN)/python -m benchmarks.replant_rice runs/replanted/rice runs/data/rice $(DATA)/rice/masks

weights: .venv/dev runs/replanted/rice/data.yaml
	$(BIN)/weedlens train $(CROPS) --arch yolov8n --recipe weights/recipes/trunk.yaml --out runs/trunk \
		--input-size rice=320 --input-size sesame=256 --input-size soy=640
	set -e; for model in $(MODELS); do \
		$(BIN)/weedlens train $(CROPS) --arch $$model --recipe weights/recipes/branch.yaml --out runs/$$model \
			--from runs/trunk --unit arrowhead=clumps --unit "soy=plants or row stretches"; \
		$(BIN)/weedlens train $(CROPS) --recipe weights/recipes/polish.yaml --out runs/$$model-polished \
			--from runs/$$model --input-size rice=288 --input-size sesame=192; \
		$(BIN)/weedlens train $(REPLANTED) --recipe weights/recipes/replant.yaml --out runs/$$model-last \
			--from runs/$$model-polished; \
		cp runs/$$model-last/$$model.safetensors weights/; \
	done

figures: .venv/dev runs/data/soy/data.yaml
	set -e; for model in $(MODELS); do $(BIN)/weedlens finish weights/$$model.safetensors $(WITH_DRAWN) --stress; done
	$(BIN)/python -m benchmarks.model_card $(DATA) $(PICTURES)
	$(BIN)/python -m benchmarks.heatmap_faithfulness $(CROPS) --write

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/app: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/dev: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/app
