import pytest
from installing import call, make_venv

import cli


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(cli.ROOT / "tools/build-wheel", folder)
    (built,) = folder.glob("lifetime_check-*-py3-none-manylinux_2_28_*.whl")
    return built


@pytest.fixture(scope="session")
def wheel_venv(tmp_path_factory, wheel):
    return make_venv(tmp_path_factory.mktemp("venv"), "pytest", "pytest-xdist", "numpy", wheel)
