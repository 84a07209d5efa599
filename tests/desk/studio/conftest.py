import pytest

from tests.support.studio import write_shop


@pytest.fixture
async def folder(desk, tmp_path):
    folder = write_shop(tmp_path)
    await desk.add_workspace(folder)
    return folder


@pytest.fixture
def bea(desk, folder):
    return desk.person("shop", "bea")
