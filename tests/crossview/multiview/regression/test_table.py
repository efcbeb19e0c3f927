import numpy as np
import pytest

from crossview.multiview.regression.table import RigError, read_poses
from tests.poses import known_poses
from tests.stick_rig import poses_csv

POSES = known_poses("walk")[1][:4]
TEXT = poses_csv(POSES)
HEADER, BODY = TEXT.split("\n", 1)


@pytest.fixture
def read(tmp_path):
    def written_and_read(text, *options, encoding="utf-8"):
        (tmp_path / "poses.csv").write_bytes(text.encode(encoding))
        return read_poses(tmp_path / "poses.csv", *options)

    return written_and_read


def with_cell(value, row=2, column=20):
    rows = [line.split(",") for line in TEXT.splitlines()]
    rows[row][column] = value
    return "\n".join(map(",".join, rows))


def each_row(change):
    return "\n".join(",".join(change(line.split(","))) for line in TEXT.splitlines())


SAVED = {
    "plain": TEXT,
    "windows": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "tabs": TEXT.replace(",", "\t"),
    "german": TEXT.replace(",", ";").replace(".", ","),
    "quoted commas": each_row(lambda cells: [f'"{cell.replace(".", ",")}"' for cell in cells]),
    "spaces": TEXT.replace(",", ", "),
    "title, units and empty rows": f"Take 3; left_knee_x was fixed\n\n{HEADER}\nm,m,-\n,,,\n{BODY}\n\n",
    "other spelling": HEADER.replace("_", " ").title() + "\n" + BODY.replace("-", "\N{MINUS SIGN}"),
    "other columns": each_row(lambda cells: ["note", *cells[:5:-1], ""]),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_however_it_was_saved_the_poses_are_the_same(read, text):
    np.testing.assert_allclose(read(text), POSES, atol=3e-3)


def test_millimetres_with_z_up(read):
    captured = 1000 * np.stack([POSES[..., 0], -POSES[..., 2], POSES[..., 1]], axis=-1)
    np.testing.assert_allclose(read(poses_csv(captured), "mm", "z"), POSES, atol=3e-3)
    with pytest.raises(RigError, match=r"thigh comes out as \d+ m"):
        read(poses_csv(captured))
    with pytest.raises(RigError, match="which axis is up"):
        read(poses_csv(captured), "mm")


@pytest.mark.parametrize("blank", ["", "NaN", "#N/A"])
def test_a_frame_with_a_blank_keeps_its_place_and_is_unknown(read, blank):
    assert np.isnan(read(with_cell(blank))).all((1, 2)).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_cell("0.3 m"), "line 3: '0.3 m' is not a plain number"),
        (with_cell('"1,234"'), "line 3: '1,234' is not a plain number"),
        (with_cell("0,31"), "line 3: more cells than the header"),
        (with_cell("9999"), "line 3: a bone has no length, or an impossible one"),
        (with_cell("head_x", row=0), "head_x exactly once"),
        (HEADER + "\n" + BODY.split("\n")[0].rsplit(",", 1)[0], "right_toe_z is empty"),
        (HEADER, "no row with every joint"),
        (BODY, "no header"),
        ("", "no header"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_read_for_certain_is_named(read, text, cause):
    with pytest.raises(RigError, match=cause):
        read(text)


def test_utf_16_is_refused_with_the_fix(read):
    with pytest.raises(RigError, match="UTF-8"):
        read(TEXT, encoding="utf-16")
