import pytest
from service.served import Peer, Service


@pytest.fixture
def service(project):
    made = Service(project)
    yield made
    if made.process:
        made.stop()


@pytest.fixture
def peers():
    made = []
    yield lambda kind=Peer, *words: made.append(kind(*words)) or made[-1]
    for peer in made:
        peer.close()
