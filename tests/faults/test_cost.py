"""Memory stays in proportion."""

from conftest import mail


def test_a_98_kb_line_takes_little_memory(home):
    script = home.put("../script.txt", "email Ken saying " + "the van is booked and " * 4450 + "\n")
    assert home.peak("run", "--json", script) < 400


def test_a_100_mb_mbox_is_not_held_in_memory(home):
    def peak(count):
        path, filler = home.scratch / "large.mbox", ("QUJD" * 19 + "\n") * 13_000
        with path.open("wb") as file:
            for number in range(count):
                raw = mail(number, body=filler, kind="application/pdf", more="Content-Transfer-Encoding: base64\n")
                file.write(b"From ken@example.org Tue Mar  9 08:00:00 2027\n" + raw)
        return home.peak("import", path)

    small, large = peak(2), peak(100)
    assert len(home.inbox()) == 100
    assert large < small + 50
