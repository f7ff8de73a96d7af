"""The memory that local jobs share, under the file layouts of both versions of cgroups."""

import pytest

from claimlock.pipeline.memory import usable_memory

V1_UNLIMITED = 9223372036854771712


@pytest.mark.parametrize(
    ("groups", "limits", "expected"),
    [
        pytest.param("0::/", {"memory.max": 5000}, 5000, id="container"),
        pytest.param(
            "0::/job_7/step_0",
            {"job_7/memory.max": 3000, "job_7/step_0/memory.max": "max", "job_8/memory.max": 1},
            3000,
            id="slurm",
        ),
        pytest.param(
            "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/",
            {"memory/memory.limit_in_bytes": 4000},
            4000,
            id="version 1, with only its own group mounted",
        ),
        pytest.param("0::/user", {"user/memory.max": "max"}, None, id="no limit"),
        pytest.param("4:memory:/", {"memory/memory.limit_in_bytes": V1_UNLIMITED}, None, id="none"),
    ],
)
def test_the_tightest_limit_over_this_process_counts(tmp_path, groups, limits, expected):
    physical = usable_memory(tmp_path)
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{k}": v for k, v in limits.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_memory(tmp_path) == (expected or physical)
