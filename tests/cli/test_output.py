from app.tables import new_id
from cli import output
from cli.identify import print_identification


def test_names_are_never_markup_or_terminal_commands(capsys):
    output.print_table("[/bold]", ["name"], [["[red]:smile:\x1b[2J\udcff"]])
    assert capsys.readouterr().out.split() == ["[/bold]", "name", r"[red]:smile:\x1b[2J\udcff"]


def test_a_log_is_told_the_time_left(capsys, monkeypatch):
    monkeypatch.setattr(output, "_LOG_EVERY_S", -1)
    with output.meter("Analysing", 4) as advance_to:
        for done in (1, 2, 3):
            advance_to(done)
    last = capsys.readouterr().err.strip().splitlines()[-1]
    assert last.startswith("Analysing: 75%, ")
    assert last.endswith(" left")


def test_matches_fit_a_terminal_of_80_columns(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "80")
    match = {
        "camera": "b",
        "track_id": new_id(),
        "decision": "uncertain",
        "probability": 0.5,
        "distance": 0.4,
    }
    match["distances"] = {"motion": 0.11, "appearance": 0.22, "pose": 0.03}
    probe = {
        "track_id": "1",
        "start_s": 0,
        "end_s": 1,
        "outcome": "uncertain",
        "reason": None,
        "matches": [match],
    }
    print_identification({"probes": [probe], "notes": [], "coverage": {"b": "searched", "c": "no_footage"}})
    printed = capsys.readouterr()
    assert (
        printed.out.splitlines()[2].split()
        == f"1 b {match['track_id']} uncertain 0.50 0.40 0.11 0.22 0.03".split()
    )
    assert printed.err == "Camera c was not fully searched: no footage.\n"
