# The emulated ARM devices that the device tests and the demonstration run on.
.PHONY: device-setup demo-device prediction-table
device-setup:
	@.ci/install device
	@$(PYTHON) tests/device/guest.py setup

demo-device:
	@.ci/install build
	@$(MAKE) --no-print-directory device-setup all
	$(PYTHON) tests/device/guest.py arm64 $(BUILD)/stackready probe

prediction-table: device-setup all
	STACKREADY_BUILD=$(BUILD) PYTHONPATH=tests $(PYTHON) -m device.predictions
