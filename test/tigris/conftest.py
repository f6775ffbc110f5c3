import pytest
from learnsphere import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    return Server(tmp_path_factory.mktemp("components"))
