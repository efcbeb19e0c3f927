from cli import output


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
