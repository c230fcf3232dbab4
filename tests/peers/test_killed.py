import os
import shutil

import pytest

from tests.support.killing import assert_nothing_lost, kill_once
from tests.support.local import configure
from tests.support.pi import pi_reads
from tests.support.planning import we_read

KILLS = int(os.environ.get("KILLS", "20"))


@pytest.mark.parametrize("first", range(0, KILLS, 20))
def test_a_killed_server_loses_nothing_that_it_acknowledged(project, agent_dir, model, first):
    configure(agent_dir, compaction={"keepRecentTokens": 400, "reserveTokens": 90_000})
    killed = [kill_once(project, model, seed) for seed in range(first, min(first + 20, KILLS))]
    for path, acknowledged in killed:
        assert_nothing_lost(path, acknowledged)
    # Pi migrates what it opens, so ours is read afterwards.
    for (path, _), theirs in zip(killed, pi_reads([(path, 400) for path, _ in killed]), strict=True):
        assert we_read(path, 400)["entryIds"] == theirs["entryIds"]
        shutil.rmtree(path.parent)
