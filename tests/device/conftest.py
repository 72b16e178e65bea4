"""Each module here names its ARCHITECTURE, and has that guest for as long as its tests run."""

import pytest

from device.guest import booted, missing


@pytest.fixture(scope="module")
def booted_guest(request):
    architecture = request.module.ARCHITECTURE
    if missing(architecture):
        pytest.skip(f"`make device-setup` would get {', '.join(missing(architecture))}")
    with booted(architecture) as guest:
        yield guest


@pytest.fixture(autouse=True)
def guest(booted_guest, monkeypatch):
    """Every test reaches the guest as its only device, and must leave nothing of a probe on it."""
    for name, value in booted_guest.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("STACKREADY_DEVICE_TIMEOUT", "100")
    yield booted_guest
    assert booted_guest.leftovers() == []
